<script lang="ts">
  import type { Upload } from "airlock-client";
  import { t } from "../lib/i18n";
  import FileLink from "../ui/FileLink.svelte";
  import Blur from "./Blur.svelte";
  import Figure from "./Figure.svelte";
  import Marked from "./Marked.svelte";
  import Scrollable from "./Scrollable.svelte";
  import { viewName } from "./view-names";
  import type { Slide } from "./views";

  interface Props {
    upload: Upload;
    slide: Slide;
    shown: boolean;
    onerror: () => void;
  }
  const { upload, slide, shown, onerror }: Props = $props();

  /** Returns an upload's own address for the same blob. A file with no views is shown by its `review.url`. */
  const addressOf =
    (url: string) =>
    ({ review }: Upload) =>
      [review?.url, ...(review?.views ?? []).map((view) => view.url)].find(
        (each) => each?.split("?")[0] === url.split("?")[0],
      );
</script>

{#each slide.views as view (view)}
  {const name = $derived(viewName(view.name))}
  <Figure caption={name}>
    {#snippet link()}
      {#if shown && view.url}<FileLink {upload} urlIn={addressOf(view.url)}>
          {t("evidence.enlarge")}
        </FileLink>{/if}
    {/snippet}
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
