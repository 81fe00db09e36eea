<!-- @component Every view that was judged, in the file's order, with the deciding one marked. -->
<script lang="ts">
  import FileText from "@lucide/svelte/icons/file-text";
  import Flag from "@lucide/svelte/icons/flag";
  import { t } from "../lib/i18n";
  import Blur from "./Blur.svelte";
  import { viewName } from "./view-names";
  import type { Slide } from "./views";

  let { slides, shown, index = $bindable() }: { slides: Slide[]; shown: boolean; index: number } = $props();

  /** `scrollIntoView` would move the page as well. */
  function centreCurrent(strip: HTMLElement) {
    const item = strip.children[index] as HTMLElement;
    strip.scrollLeft = item.offsetLeft - (strip.clientWidth - item.clientWidth) / 2;
  }
</script>

<ul class="row" aria-label={t("evidence.views")} {@attach centreCurrent}>
  {#each slides as { name, views, deciding }, position (views)}
    {const url = $derived(views[0]?.url)}
    <li>
      <button aria-current={position === index} title={viewName(name)} onclick={() => (index = position)}>
        <span class="thumbnail">
          {#if url}<Blur {shown}><img src={url} alt="" loading="lazy" /></Blur>{:else}<FileText />{/if}
        </span>
        <bdi class="name">{viewName(name)}</bdi>
        {#if deciding}<span class="mark row"><Flag />{t("evidence.deciding")}</span>{/if}
      </button>
    </li>
  {/each}
</ul>

<style>
  ul {
    position: relative;
    padding: 0.6rem 1rem;
    overflow-x: auto;
  }
  li {
    flex: none;
  }
  button {
    position: relative;
    display: block;
    width: 7rem;
    padding: 0;
    overflow: hidden;
    font-size: 0.8rem;
  }
  [aria-current="true"] {
    border-color: var(--accent);
    box-shadow: 0 0 0 2px var(--accent);
  }
  .thumbnail {
    display: grid;
    place-items: center;
    height: 3.5rem;
    background: var(--sunken);
    color: var(--muted);
    font-size: 1.1rem;
  }
  bdi {
    padding: 0.1rem 0.3rem;
  }
  .mark {
    position: absolute;
    inset: 0 auto auto 0;
    gap: 0.2rem;
    padding: 0 0.4rem;
    border-bottom-right-radius: 6px;
    background: var(--warn);
    color: var(--surface);
    font-size: 0.72rem;
  }
</style>
