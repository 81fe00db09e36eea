<script lang="ts">
  import Blur from "./Blur.svelte";
  import Scrollable from "./Scrollable.svelte";
  import type { Slide } from "./views";

  const { slide, shown, onerror }: { slide: Slide; shown: boolean; onerror: () => void } = $props();
</script>

{#each slide.views as view (view)}
  <figure>
    <figcaption class="row muted">
      <bdi class="name" title={view.name}>{view.name}</bdi>
      {#if shown && view.url}<a href={view.url} target="_blank" rel="noreferrer">Enlarge</a>{/if}
    </figcaption>
    {#if view.url}
      <Blur {shown}><img src={view.url} alt={view.name} {onerror} /></Blur>
    {:else if shown}
      <Scrollable label={view.name} focused><pre dir="auto">{view.text}</pre></Scrollable>
    {:else}
      <p class="muted padded">The text is hidden until you ask.</p>
    {/if}
  </figure>
{/each}

<style>
  figure {
    display: grid;
    grid-template: auto minmax(0, 1fr) / minmax(0, 1fr);
    place-items: center;
    width: 100%;
    height: 100%;
  }
  figcaption {
    max-width: 100%;
    padding: 0.25rem 1rem;
  }
  a {
    flex: none;
  }
  pre {
    white-space: pre-wrap;
  }
</style>
