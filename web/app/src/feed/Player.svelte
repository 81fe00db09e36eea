<script lang="ts">
  import type { Upload } from "airlock-client";
  import { untrack } from "svelte";
  import { getSession } from "../lib/session.svelte";

  const { upload }: { upload: Upload } = $props();
  const { airlock } = getSession();
  // Untracked, because each renewed record would otherwise start the file again.
  const attach = (media: HTMLMediaElement) => untrack(() => airlock.attachPlayer(media, upload));
</script>

{#if upload.file?.kind === "video"}
  <video controls playsinline preload="metadata" poster={upload.file.thumbnail_url} {@attach attach}></video>
{:else}
  <div class="padded"><audio controls preload="metadata" {@attach attach}></audio></div>
{/if}

<style>
  video,
  audio {
    display: block;
    width: 100%;
  }
  video {
    height: min(60vh, 90vw);
    background: #000;
  }
  div {
    background: var(--sunken);
  }
</style>
