<script lang="ts">
  import Blur from "./Blur.svelte";
  import Figure from "./Figure.svelte";
  import Marked from "./Marked.svelte";
  import Scrollable from "./Scrollable.svelte";
  import type { Slide } from "./views";

  const { slide, shown, onerror }: { slide: Slide; shown: boolean; onerror: () => void } = $props();
</script>

{#each slide.views as view (view)}
  <Figure caption={view.name} fullSize={shown ? view.url : null}>
    {#if view.url}
      <Blur {shown}><img src={view.url} alt={view.name} {onerror} /></Blur>
    {:else if shown}
      <Scrollable label={view.name} focused><pre dir="auto"><Marked {view} /></pre></Scrollable>
    {:else}
      <p class="muted padded">The text is hidden until you ask.</p>
    {/if}
  </Figure>
{/each}
{#if slide.readings.length > 0}
  <Figure caption="Read in the picture">
    {#if shown}
      {#key slide}
        <Scrollable label="Read in the picture" focused>
          <div class="stack tight">
            {#each slide.readings as view (view)}
              {#if view.name.startsWith("QR code")}<p class="muted">A QR code says:</p>{/if}
              <pre dir="auto"><Marked {view} /></pre>
            {/each}
          </div>
        </Scrollable>
      {/key}
    {:else}
      <p class="muted padded">The text is hidden until you ask.</p>
    {/if}
  </Figure>
{/if}

<style>
  pre {
    white-space: pre-wrap;
  }
</style>
