<!-- @component Says when four fifths of the day's budget for checks are used. -->
<script lang="ts">
  import { onMount } from "svelte";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";

  // No event tells of the budget.
  const POLL_MS = 60_000;

  const { airlock } = getSession();
  let isNearlyUsed = $state(false);

  async function read() {
    // The lists already say when the API is away.
    const limits = document.hidden ? undefined : await airlock.limits().catch(() => undefined);
    if (limits) isNearlyUsed = Boolean(limits.budget_is_nearly_used);
  }

  onMount(() => {
    void read();
    const clock = setInterval(read, POLL_MS);
    return () => clearInterval(clock);
  });
</script>

<svelte:document onvisibilitychange={read} />

{#if isNearlyUsed}<p class="tinted" data-tone="warn" role="alert">{t("usage.nearlyUsed")}</p>{/if}

<style>
  p {
    margin-bottom: 1rem;
    padding: 0.6rem 1rem;
    border-radius: var(--radius);
    font-size: 0.93rem;
  }
</style>
