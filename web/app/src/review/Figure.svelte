<script lang="ts">
  import type { Snippet } from "svelte";
  import { t } from "../lib/i18n";

  const { caption, fullSize, children }: { caption: string; fullSize?: string | null; children: Snippet } =
    $props();
</script>

<figure>
  <figcaption class="row muted">
    <bdi class="name" title={caption}>{caption}</bdi>
    {#if fullSize}<a href={fullSize} target="_blank" rel="noreferrer">{t("evidence.enlarge")}</a>{/if}
  </figcaption>
  {@render children()}
</figure>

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
</style>
