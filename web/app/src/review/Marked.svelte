<!-- @component A passage's text, with its listed words marked. -->
<script lang="ts">
  import { piecesOf, type View } from "./views";

  const { view }: { view: View } = $props();
</script>

{#each piecesOf(view) as piece (piece)}{#if piece.isMarked}<mark>
      {piece.text}
    </mark>{:else}{piece.text}{/if}{/each}

<style>
  mark {
    border-radius: 3px;
    background: var(--warn);
    color: var(--surface);
  }
</style>
