<!-- @component Asks which group a file should be forwarded to, and says what came of it. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { untrack } from "svelte";
  import { getSession } from "../lib/session.svelte";
  import { explain, sentenceCase } from "../lib/words";
  import Ask from "../ui/Ask.svelte";

  const { upload, spaces, onclose }: { upload: Upload; spaces: string[]; onclose: () => void } = $props();
  const { airlock } = getSession();
  let space = $state(untrack(() => spaces[0] ?? ""));
  let result = "";

  async function forward() {
    const [group, copy] = [sentenceCase(space), await airlock.forward(upload.id, { space })];
    if (copy.status === "rejected" || copy.status === "failed")
      throw new Error(`It was not forwarded. ${explain(copy)}`);
    result =
      copy.status === "approved"
        ? `Forwarded to ${group}.`
        : `Sent to ${group}, which cannot see it yet. ${explain(copy)}`;
  }
</script>

<Ask
  title="Forward this file"
  detail="It is posted in your name, and counts against your storage."
  verb="Forward"
  done={async () => result}
  action={forward}
  {onclose}
>
  <label class="stack tight">
    To the group
    <select bind:value={space}>
      {#each spaces as id (id)}<option value={id}>{sentenceCase(id)}</option>{/each}
    </select>
  </label>
</Ask>
