<!-- @component The file as the checks saw it. It is blurred or hidden until the moderator asks. -->
<script lang="ts">
  import Eye from "@lucide/svelte/icons/eye";
  import EyeOff from "@lucide/svelte/icons/eye-off";
  import Problem from "../ui/Problem.svelte";
  import type { OpenCase } from "./open-case.svelte";
  import Player from "./Player.svelte";
  import Slide from "./Slide.svelte";
  import Strip from "./Strip.svelte";
  import Transcript from "./Transcript.svelte";
  import { lacksViews, pictureFailure, secondsAt } from "./views";

  const NO_VIEWS = new Error("Airlock could not prepare this file’s pictures and passages just now.");

  const { file }: { file: OpenCase } = $props();
  const { upload, shown, loading, error } = $derived(file);
  const { player, slides, transcript } = $derived(file.evidence);
  const slide = $derived(slides[file.slideIndex]);
  const url = $derived(upload.review?.url);
  const isPicture = $derived(upload.review?.content_type?.startsWith("image/"));
  const isReady = $derived(!loading && !error);
  const views = $derived(upload.moderation?.views);
</script>

<div class={["stage", { short: player === "audio" }]}>
  {#if loading}
    <p class="muted">Loading…</p>
  {:else if error}
    <div class="padded"><Problem {error} onretry={() => file.load()} /></div>
  {:else if upload.review?.can_decide === false}
    <p class="muted">This file is left to the moderators of the whole site.</p>
  {:else if !url && !upload.review?.views}
    <p class="muted">This file is no longer kept.</p>
  {:else if player || slide}
    {#if player && url}<Player kind={player} src={url} {shown} seconds={slide && secondsAt(slide)} />{/if}
    {#if slide}<Slide {slide} {shown} onerror={() => (file.error = pictureFailure())} />{/if}
  {:else if !lacksViews(upload)}
    <p class="muted">
      There is nothing here that can be shown.{#if url}&#32;Download it only if you can open it safely.{/if}
    </p>
  {/if}
  {#if isReady && lacksViews(upload)}
    <div class="padded"><Problem error={NO_VIEWS} onretry={() => file.load()} /></div>
  {/if}
</div>

<div class="row wrap controls">
  <button onclick={() => file.toggle()}>
    {#if shown}<EyeOff />Hide{:else}<Eye />Show{/if}<kbd>V</kbd>
  </button>
  {#if shown && url}
    <a class="button" href={url} target="_blank" rel="noreferrer" onclick={() => (file.downloaded = true)}>
      {isPicture || player ? "Open the file" : "Download"}
    </a>
  {/if}
  <p class="muted">
    {#if views && views.checked < views.total}
      Only {views.checked} of {views.total} views were checked. The file itself has the rest.
    {/if}
  </p>
  {#if slides.length > 1}<p class="muted keyboard-only"><kbd>H</kbd> back, <kbd>L</kbd> forward</p>{/if}
</div>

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
  a {
    color: inherit;
  }
  @media (max-width: 30rem) {
    .stage {
      grid-auto-flow: row;
    }
  }
</style>
