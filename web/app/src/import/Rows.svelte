<!-- @component A titled list that shows its first rows, and more on request. An empty one shows nothing. -->
<script lang="ts" generics="Item">
  import type { Snippet } from "svelte";
  import { t } from "../lib/i18n";

  const PAGE = 50;

  interface Props {
    title: string;
    items: Item[];
    keyOf?: (item: Item) => string;
    row: Snippet<[Item]>;
  }
  const { title, items, keyOf, row }: Props = $props();
  let shown = $state(PAGE);
</script>

{#if items.length > 0}
  <section class="panel divided">
    <h2>{title}</h2>
    <ul class="divided" aria-label={title}>
      {#each items.slice(0, shown) as item, index (keyOf?.(item) ?? index)}<li>{@render row(item)}</li>{/each}
    </ul>
    {#if items.length > shown}
      <div><button onclick={() => (shown *= 4)}>{t("result.showMore", { total: items.length })}</button></div>
    {/if}
  </section>
{/if}

<style>
  h2,
  li,
  div {
    padding: 0.6rem 1rem;
  }
</style>
