<!-- @component Shows a file for as long as it is shared, whether or not the feed lists it. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { untrack } from "svelte";
  import { t } from "../lib/i18n";
  import { problemText } from "../lib/problems";
  import { getSession } from "../lib/session.svelte";
  import { say } from "../lib/toasts.svelte";
  import Viewer from "./Viewer.svelte";

  interface Props {
    id: string;
    /** The feed, whose copy is shown until the file's own has been read. */
    files: Upload[];
    refresh: () => Promise<unknown>;
    onclose: () => void;
  }
  const { id, files, refresh, onclose }: Props = $props();
  const { airlock } = getSession();
  const watch = untrack(() => airlock.watchUpload(id));
  const listed = $derived(files.find((upload) => upload.id === id));
  const upload = $derived($watch.value ?? ($watch.loading || $watch.error ? listed : undefined));

  $effect(() => {
    if ($watch.loading || upload?.file) return;
    say($watch.error ? problemText($watch.error) : t("viewer.gone"), "bad");
    untrack(onclose);
  });
</script>

{#if upload?.file}<Viewer {upload} {refresh} {onclose} />{/if}
