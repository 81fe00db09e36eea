<!-- @component Asks which group a file should be forwarded to, and says what came of it. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { untrack } from "svelte";
  import { sentences, t } from "../lib/i18n";
  import { Failure } from "../lib/problems";
  import { getSession } from "../lib/session.svelte";
  import { explain, sentenceCase } from "../lib/words";
  import Ask from "../ui/Ask.svelte";

  const { upload, spaces, onclose }: { upload: Upload; spaces: string[]; onclose: () => void } = $props();
  const { airlock } = getSession();
  let space = $state(untrack(() => spaces[0] ?? ""));
  let result = "";

  async function forward() {
    const [group, copy] = [sentenceCase(space), await airlock.forwardOnce(upload.id, { space })];
    if (copy.status === "rejected" || copy.status === "failed")
      throw new Failure(() => sentences(t("forward.refused"), explain(copy)));
    result =
      copy.status === "approved"
        ? t("forward.done", { group })
        : sentences(t("forward.held", { group }), explain(copy));
  }
</script>

<Ask
  title={t("forward.title")}
  detail={t("forward.detail")}
  verb={t("forward.verb")}
  done={async () => result}
  action={forward}
  {onclose}
>
  <label class="stack tight">
    {t("forward.to")}
    <select bind:value={space}>
      {#each spaces as id (id)}<option value={id}>{sentenceCase(id)}</option>{/each}
    </select>
  </label>
</Ask>
