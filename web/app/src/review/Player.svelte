<!-- @component Plays a video or a voice note. Nothing starts by itself, and a video starts blurred and muted. -->
<script lang="ts">
  import { t } from "../lib/i18n";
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
    {t("evidence.cannotPlay")}
    <button onclick={() => (failed = false)}>{t("common.tryAgain")}</button>
  </p>
{:else if kind === "video"}
  <Figure caption={t("evidence.video")}>
    <Blur {shown}>
      <video
        aria-label={t("evidence.player")}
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
  <audio aria-label={t("evidence.player")} {src} controls preload="metadata" {onerror}></audio>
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
