<!-- @component Lets a moderator reject a file from the feed, and say why. -->
<script lang="ts">
  import type { Reason, Upload } from "airlock-client";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Ask from "../ui/Ask.svelte";
  import Grounds from "../ui/Grounds.svelte";

  interface Props {
    upload: Upload;
    refresh: () => Promise<unknown>;
    onclose: () => void;
  }
  const { upload, refresh, onclose }: Props = $props();
  const { airlock } = getSession();
  let reason = $state<Reason>();
  let message = $state("");
  let note = $state("");

  function takeDown() {
    const grounds = { reason, message, note: note.trim() || undefined };
    return airlock
      .decide(upload.id, { verdict: "reject", version: upload.version, ...grounds })
      .then(refresh);
  }
</script>

<Ask
  title={t("takeDown.title")}
  detail={t("takeDown.detail")}
  verb={t("takeDown.verb")}
  done={t("takeDown.done")}
  isIncomplete={!reason}
  action={takeDown}
  {onclose}
>
  <Grounds bind:reason bind:message />
  <label class="stack tight">{t("takeDown.field")}<input maxlength="2000" bind:value={note} /></label>
</Ask>
