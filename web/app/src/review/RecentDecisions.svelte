<script lang="ts">
  import { actionLabel, titleOf } from "./wording";
  import type { Worklist } from "./worklist.svelte";

  const { list }: { list: Worklist } = $props();
</script>

<div class="stack tight">
  <h2>Your latest decisions</h2>
  <ul class="panel divided" aria-label="Your latest decisions">
    {#each list.decided as decided, index (decided)}
      {const { text, tone } = $derived(actionLabel(decided.verdict, decided.upload.status))}
      <li class="row" data-tone={tone}>
        <div class="grow">
          <bdi class="name">{titleOf(decided.upload)}</bdi>
          <span class="row muted"><span class="dot"></span>{text}</span>
        </div>
        <button title="Open it again, to give it another verdict" onclick={() => list.undo(decided)}>
          Undo…{#if index === 0}<kbd>U</kbd>{/if}
        </button>
      </li>
    {/each}
  </ul>
</div>

<style>
  li {
    padding: 0.5rem 0.65rem 0.5rem 1rem;
  }
</style>
