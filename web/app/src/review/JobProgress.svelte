<!-- @component A running job. Without `total`, nothing says how much is left, and the bar only pulses. -->
<script lang="ts">
  const { text, seen = 0, total }: { text: string; seen?: number; total?: number } = $props();
</script>

<label class="stack tight" data-tone="busy">
  <span class="muted">{text}</span>
  {#if total && seen <= total}<progress max={total} value={seen}></progress>{:else}<progress></progress>{/if}
</label>
