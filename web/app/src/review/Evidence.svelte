<!-- @component The file as the checks saw it. It is blurred or hidden until the moderator asks. -->
<script lang="ts">
  import Eye from "@lucide/svelte/icons/eye";
  import EyeOff from "@lucide/svelte/icons/eye-off";
  import { sentences, t } from "../lib/i18n";
  import { Failure } from "../lib/problems";
  import FileLink from "../ui/FileLink.svelte";
  import Problem from "../ui/Problem.svelte";
  import type { OpenCase } from "./open-case.svelte";
  import Player from "./Player.svelte";
  import Slide from "./Slide.svelte";
  import Strip from "./Strip.svelte";
  import Transcript from "./Transcript.svelte";
  import { lacksViews, pictureFailure, secondsAt } from "./views";

  const NO_VIEWS = new Failure(() => t("evidence.noViews"));

  const { file }: { file: OpenCase } = $props();
  const { upload, shown, loading, error } = $derived(file);
  const { player, slides, transcript } = $derived(file.evidence);
  const slide = $derived(slides[file.slideIndex]);
  const url = $derived(upload.review?.url);
  const isPicture = $derived(upload.review?.content_type?.startsWith("image/"));
  const isReady = $derived(!loading && !error);
  const views = $derived(upload.moderation?.views);
</script>

<div class={["stage", { short: player === "audio" || file.isLeftToTheSite }]}>
  {#if loading}
    <p class="muted">{t("common.loading")}</p>
  {:else if error}
    <div class="padded"><Problem {error} onretry={() => file.load()} /></div>
  {:else if file.isLeftToTheSite}
    <p class="muted">{t("evidence.leftToTheSite")}</p>
  {:else if !url && !upload.review?.views}
    <p class="muted">{t("evidence.notKept")}</p>
  {:else if player || slide}
    {#if player && url}<Player kind={player} src={url} {shown} seconds={slide && secondsAt(slide)} />{/if}
    {#if slide}<Slide {upload} {slide} {shown} onerror={() => (file.error = pictureFailure())} />{/if}
  {:else if !lacksViews(upload)}
    <p class="muted">
      {sentences(t("evidence.nothing"), url && t("evidence.downloadWithCare"))}
    </p>
  {/if}
  {#if isReady && lacksViews(upload)}
    <div class="padded"><Problem error={NO_VIEWS} onretry={() => file.load()} /></div>
  {/if}
</div>

{#if !file.isLeftToTheSite}
  <div class="row wrap controls">
    <button onclick={() => file.toggle()}>
      {#if shown}<EyeOff />{t("evidence.hide")}{:else}<Eye />{t("evidence.show")}{/if}<kbd>V</kbd>
    </button>
    {#if shown && url}
      <FileLink
        class="button"
        {upload}
        urlIn={(each) => each.review?.url}
        onopen={() => (file.downloaded = true)}
      >
        {isPicture || player ? t("evidence.open") : t("common.download")}
      </FileLink>
    {/if}
    <p class="muted">
      {#if views && views.checked < views.total}
        {t("evidence.partly", views)}
      {/if}
    </p>
    {#if slides.length > 1}<p class="muted keyboard-only">
        <kbd>H</kbd>
        {t("evidence.back")} <kbd>L</kbd>
        {t("evidence.forward")}
      </p>{/if}
  </div>
{/if}

{#if isReady && slides.length > 1}<Strip {slides} {shown} bind:index={file.slideIndex} />{/if}
{#if isReady && transcript.length > 0}<Transcript parts={transcript} {shown} />{/if}

<style>
  .stage {
    display: grid;
    grid-auto-columns: minmax(0, 1fr);
    grid-auto-flow: column;
    grid-auto-rows: minmax(0, 1fr);
    place-items: center;
    gap: 1px;
    height: clamp(16rem, 40vh, 32rem);
    background: var(--sunken);
  }
  .short {
    height: auto;
    min-height: 7rem;
  }
  .stage > p {
    padding: 1rem;
    text-align: center;
  }
  .controls {
    padding: 0.5rem 1rem;
  }
  .controls p:first-of-type {
    flex: 1 1 12rem;
  }
  .controls p:empty {
    flex-basis: 0;
  }
  .controls :global(a) {
    color: inherit;
  }
  @media (max-width: 30rem) {
    .stage {
      grid-auto-flow: row;
    }
  }
</style>
