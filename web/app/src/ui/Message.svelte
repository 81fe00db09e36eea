<!-- @component A message that quotes users' text. Each value is isolated, so its direction cannot reorder the sentence. -->
<script lang="ts" generics="K extends Key">
  import { formatOf, type Key, type Values } from "../lib/i18n";

  const { key, values }: { key: K; values: Values<K> } = $props();
  const parts = $derived.by(() => {
    const quoted = Object.entries<string | number>(values).map(([name, value]) => [
      name,
      typeof value === "string" ? { quote: value } : value,
    ]);
    return formatOf(key).formatToParts<{ quote: string }>(Object.fromEntries(quoted));
  });
</script>

{#each parts as { value }, index (index)}{#if typeof value === "string"}{value}{:else}<bdi>
      {value.quote}
    </bdi>{/if}{/each}
