<!-- @component What the site has used, removed and paid over some days, and who stores the most. -->
<script lang="ts">
  import Download from "@lucide/svelte/icons/download";
  import { t } from "../lib/i18n";
  import { Failure } from "../lib/problems";
  import { getSession } from "../lib/session.svelte";
  import Problem from "../ui/Problem.svelte";
  import { daysAsCsv, download } from "./csv";
  import Days from "./Days.svelte";
  import { daysAgo, daysInBar } from "./figures";
  import TopStorage from "./TopStorage.svelte";

  const LENGTHS = [7, 30, 90, 365];
  const MOST_DAYS_AGO = 3650;

  const { onowner }: { onowner: (owner: string) => void } = $props();
  const { airlock } = getSession();
  let from = $state(daysAgo(29));
  let to = $state(daysAgo(0));
  const length = $derived(LENGTHS.find((count) => to === daysAgo(0) && from === daysAgo(count - 1)));
  let usage = $derived(read());

  async function read() {
    // A year that is half typed is a valid date too.
    if (from < daysAgo(MOST_DAYS_AGO) || from > to || to > daysAgo(-1))
      throw new Failure(() => t("usage.badDays"));
    return airlock.usage({ from, to });
  }

  function chooseLength(count?: number) {
    if (count) [from, to] = [daysAgo(count - 1), daysAgo(0)];
  }
</script>

<div class="row wrap choice">
  <select aria-label={t("usage.period")} bind:value={() => length, chooseLength}>
    {#each LENGTHS as count (count)}<option value={count}>{t("usage.lastDays", { count })}</option>{/each}
    {#if !length}<option value={undefined}>{t("usage.chosenDays")}</option>{/if}
  </select>
  <div class="row">
    <label class="muted">{t("usage.from")}<input type="date" max={to} bind:value={from} /></label>
    <label class="muted">
      {t("usage.to")}<input type="date" min={from} max={daysAgo(0)} bind:value={to} />
    </label>
  </div>
</div>
{#await usage}
  <p class="muted">{t("common.loading")}</p>
{:then { days }}
  <div class="row wrap">
    <p class="muted hint">{t("usage.hint", { count: daysInBar(days.length) })}</p>
    <button onclick={() => download(`airlock-usage-${from}-to-${to}.csv`, daysAsCsv(days))}>
      <Download />{t("usage.download")}
    </button>
  </div>
  <div class="grid"><Days {days} /></div>
{:catch error}
  <Problem {error} onretry={error instanceof Failure ? undefined : () => (usage = read())} />
{/await}
<div class="grid"><TopStorage by="owner" {onowner} /><TopStorage by="space" /></div>

<style>
  .choice {
    align-items: end;
  }
  input {
    color: var(--text);
  }
  .hint {
    flex: 1 1 14rem;
  }
  .grid {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr));
    align-items: start;
    gap: 1rem;
  }
  .grid :global {
    table {
      width: 100%;
      border-collapse: collapse;
      font-size: 0.87rem;
      font-variant-numeric: tabular-nums;
    }
    th,
    td {
      padding: 0.3rem 0 0.3rem 0.6rem;
      border-bottom: 1px solid var(--line);
      font-weight: 400;
      text-align: end;
      white-space: nowrap;
    }
    th:first-child {
      width: 100%;
      padding-left: 0;
      text-align: start;
      white-space: normal;
      overflow-wrap: anywhere;
    }
    thead {
      color: var(--muted);
    }
  }
</style>
