<!-- @component Tells the user of their suspension, for as long as it lasts. -->
<script lang="ts">
  import { getSession } from "../lib/session.svelte";
  import Suspension from "../ui/Suspension.svelte";

  const { airlock, account } = getSession();
  const { outbox } = airlock;
  const refusals = $derived(
    $outbox.items.filter(({ error, upload }) => (error ?? upload?.error)?.code === "suspended").length,
  );
  // Without push, a refused upload is the first sign.
  $effect(() => void (refusals > 0 && account.refresh()));
</script>

{#if $account.value?.suspension}
  <div class="tinted" data-tone="bad" role="alert">
    <Suspension suspension={$account.value.suspension} isOwn />
  </div>
{/if}

<style>
  div {
    padding: 0.6rem 1rem;
    font-size: 0.93rem;
    text-align: center;
  }
</style>
