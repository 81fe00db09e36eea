<!-- @component The server's own words, which are always English, under a sentence in the user's language. -->
<script lang="ts">
  const { text }: { text?: string | null } = $props();
</script>

{#if text}<small lang="en"><bdi>{text}</bdi></small>{/if}

<style>
  small {
    display: block;
    font-size: 0.8rem;
    overflow-wrap: anywhere;
  }
</style>
