<!-- @component Plays a video or a voice note. Nothing starts by itself, and a video starts blurred and muted. -->
<script lang="ts">
  import Blur from "./Blur.svelte";
  import Figure from "./Figure.svelte";

  interface Props {
    kind: "video" | "audio";
    src: string;
    shown: boolean;
    /** Where a video is wound to. */
    seconds?: number;
  }
  const { kind, src, shown, seconds = 0 }: Props = $props();
  let failed = $state(false);
  const onerror = () => (failed = true);
</script>

{#if failed}
  <p class="muted padded">
    This could not be played. Storage may be down, or the browser may not know its format.
    <button onclick={() => (failed = false)}>Try again</button>
  </p>
{:else if kind === "video"}
  <Figure caption="video">
    <Blur {shown}>
      <video
        aria-label="Player"
        {src}
        controls={shown}
        muted
        playsinline
        preload="metadata"
        {onerror}
        {@attach (video) => void (video.currentTime = seconds)}
        {@attach (video) => void (shown || video.pause())}
      ></video>
    </Blur>
  </Figure>
{:else}
  <audio aria-label="Player" {src} controls preload="metadata" {onerror}></audio>
{/if}

<style>
  p {
    display: grid;
    justify-items: center;
    gap: 0.5rem;
    text-align: center;
  }
  audio {
    width: min(32rem, 100% - 2rem);
  }
</style>
