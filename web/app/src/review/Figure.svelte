<script lang="ts">
  import type { Snippet } from "svelte";

  const { caption, link, children }: { caption: string; link?: Snippet; children: Snippet } = $props();
</script>

<figure>
  <figcaption class="row muted">
    <bdi class="name" title={caption}>{caption}</bdi>
    {@render link?.()}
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
</style>
