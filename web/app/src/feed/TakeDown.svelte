<!-- @component Lets a moderator reject a file from the feed and say why, and tells them what stays up. -->
<script lang="ts">
  import type { Reason, Upload } from "airlock-client";
  import { untrack } from "svelte";
  import { sentences, t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Ask from "../ui/Ask.svelte";
  import Grounds from "../ui/Grounds.svelte";
  import { takeDownSource } from "./sources";

  interface Props {
    upload: Upload;
    refresh: () => Promise<unknown>;
    onclose: () => void;
  }
  const given: Props = $props();
  const session = getSession();
  const { airlock } = session;
  const isForSite = session.can("moderator");
  const isCopy = untrack(() => Boolean(given.upload.copied_from));
  const remains = isForSite
    ? isCopy
      ? "takeDown.sourceStays"
      : undefined
    : isCopy
      ? "takeDown.sourceAndCopiesStay"
      : "takeDown.copiesStay";
  let reason = $state<Reason>();
  let message = $state("");
  let note = $state("");
  let withSource = $state(false);
  let result = "";

  async function takeDown() {
    // The file's own event closes this dialog before the last request.
    const { refresh } = given;
    let { upload } = given;
    const grounds = { reason, note: note.trim() || undefined };
    result = sentences(t("takeDown.done"), remains && t(remains));
    if (withSource) {
      // The source goes first, so that a failure leaves the copy on screen, from which to try again.
      result = t(
        (await takeDownSource(airlock, upload, grounds)) ? "takeDown.doneWithSource" : "takeDown.sourceGone",
      );
      upload = await airlock.get(upload.id);
    }
    await airlock.decide(upload.id, { verdict: "reject", version: upload.version, message, ...grounds });
    await refresh();
  }
</script>

<Ask
  title={t("takeDown.title")}
  detail={sentences(
    t("takeDown.detail"),
    isForSite && t("takeDown.copiesGo"),
    remains && !withSource && t(remains),
    !isForSite && t("takeDown.askTheSite"),
  )}
  verb={t("takeDown.verb")}
  done={async () => result}
  isIncomplete={!reason}
  action={takeDown}
  onclose={given.onclose}
>
  {#if isForSite && isCopy}
    <label class="row"><input type="checkbox" bind:checked={withSource} />{t("takeDown.withSource")}</label>
  {/if}
  <Grounds bind:reason bind:message />
  <label class="stack tight">{t("takeDown.field")}<input maxlength="2000" bind:value={note} /></label>
</Ask>
