<script lang="ts">
  import { formatDate } from "../lib/formats";

  const { at }: { at: string } = $props();
  const isToday = $derived(new Date(at).toDateString() === new Date().toDateString());
</script>

<time datetime={at} title={formatDate(at, { dateStyle: "medium", timeStyle: "medium" })}>
  {formatDate(at, isToday ? { timeStyle: "short" } : { dateStyle: "medium" })}
</time>
