<script lang="ts">
  import Mic from "@lucide/svelte/icons/mic";
  import Play from "@lucide/svelte/icons/play";
  import type { Upload } from "airlock-client";
  import { formatDuration } from "../lib/formats";
  import { getSession } from "../lib/session.svelte";
  import Picture from "../ui/Picture.svelte";
  import Time from "../ui/Time.svelte";

  const { upload, onopen }: { upload: Upload; onopen: () => void } = $props();
  const session = getSession();
  const { file } = $derived(upload);
</script>

<li>
  <button class="panel" onclick={onopen}>
    <span class="picture">
      <Picture
        src={file?.thumbnail_url}
        placeholder={file?.placeholder}
        icon={file?.kind === "audio" ? Mic : undefined}
      />
      {#if file?.duration}<span class="duration row"><Play />{formatDuration(file.duration)}</span>{/if}
    </span>
    <span class="caption">
      <bdi class="name" title={upload.name}>{upload.name}</bdi>
      <span class="name muted">
        <bdi>{session.nameOf(upload.owner)}</bdi> · <Time at={upload.shared_at ?? upload.created_at} />
      </span>
    </span>
  </button>
</li>

<style>
  button {
    display: block;
    width: 100%;
    padding: 0;
    overflow: hidden;
    text-align: left;
  }
  button:hover {
    border-color: var(--accent);
  }
  .duration {
    position: absolute;
    inset: auto 0.5rem 0.5rem auto;
    gap: 0.25rem;
    padding: 0.1rem 0.5rem;
    border-radius: 1rem;
    background: rgb(0 0 0 / 0.7);
    color: #fff;
    font-size: 0.8rem;
  }
  .picture {
    position: relative;
    display: block;
    aspect-ratio: 4 / 3;
    font-size: 2.4rem;
  }
  .caption {
    display: block;
    padding: 0.55rem 0.8rem 0.65rem;
  }
  .muted {
    font-weight: 400;
  }
</style>
