<script lang="ts">
  import Blur from "./Blur.svelte";
  import Figure from "./Figure.svelte";
  import Scrollable from "./Scrollable.svelte";
  import type { Slide } from "./views";

  const { slide, shown, onerror }: { slide: Slide; shown: boolean; onerror: () => void } = $props();
</script>

{#each slide.views as view (view)}
  <Figure caption={view.name} fullSize={shown ? view.url : null}>
    {#if view.url}
      <Blur {shown}><img src={view.url} alt={view.name} {onerror} /></Blur>
    {:else if shown}
      <Scrollable label={view.name} focused><pre dir="auto">{view.text}</pre></Scrollable>
    {:else}
      <p class="muted padded">The text is hidden until you ask.</p>
    {/if}
  </Figure>
{/each}

<style>
  pre {
    white-space: pre-wrap;
  }
</style>
