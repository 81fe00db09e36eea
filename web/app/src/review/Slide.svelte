<script lang="ts">
  import { t } from "../lib/i18n";
  import Blur from "./Blur.svelte";
  import Figure from "./Figure.svelte";
  import Marked from "./Marked.svelte";
  import Scrollable from "./Scrollable.svelte";
  import { viewName } from "./view-names";
  import type { Slide } from "./views";

  const { slide, shown, onerror }: { slide: Slide; shown: boolean; onerror: () => void } = $props();
</script>

{#each slide.views as view (view)}
  {const name = $derived(viewName(view.name))}
  <Figure caption={name} fullSize={shown ? view.url : null}>
    {#if view.url}
      <Blur {shown}><img src={view.url} alt={name} {onerror} /></Blur>
    {:else if shown}
      <Scrollable label={name} focused><pre dir="auto"><Marked {view} /></pre></Scrollable>
    {:else}
      <p class="muted padded">{t("evidence.textHidden")}</p>
    {/if}
  </Figure>
{/each}
{#if slide.readings.length > 0}
  <Figure caption={t("evidence.read")}>
    {#if shown}
      {#key slide}
        <Scrollable label={t("evidence.read")} focused>
          <div class="stack tight">
            {#each slide.readings as view (view)}
              {#if view.name.startsWith("QR code")}<p class="muted">{t("evidence.qrCode")}</p>{/if}
              <pre dir="auto"><Marked {view} /></pre>
            {/each}
          </div>
        </Scrollable>
      {/key}
    {:else}
      <p class="muted padded">{t("evidence.textHidden")}</p>
    {/if}
  </Figure>
{/if}

<style>
  pre {
    white-space: pre-wrap;
  }
</style>
