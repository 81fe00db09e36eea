<!-- @component A list of the user's uploads. When many have their outcome, those fold away, but for the latest news. -->
<script lang="ts">
  import type { OutboxItem, Upload } from "airlock-client";
  import { formatList } from "../lib/formats";
  import { t } from "../lib/i18n";
  import Badge from "../ui/Badge.svelte";
  import FileAction, { type Action } from "./FileAction.svelte";
  import { isNews } from "./notices";
  import Row from "./Row.svelte";

  const OUTCOMES = ["review", "rejected", "failed", "approved"] as const;
  const MOST_UNFOLDED = 3;
  const NEWS_OUTSIDE_THE_FOLD = 2;

  interface Props {
    label: string;
    items: OutboxItem[];
    /** Whether the items belong elsewhere, so that each names its group and can be dismissed. */
    isElsewhere?: boolean;
    refresh: () => Promise<unknown>;
    onopen: (upload: Upload) => void;
  }
  const { label, items, isElsewhere, refresh, onopen }: Props = $props();
  // A file that this tab failed to send has no record, and its row is all that is left of it.
  const canFold = ({ stage, error, cancelTooLate, upload }: OutboxItem) =>
    (OUTCOMES.some((each) => each === stage) || upload?.delayed === "budget") && !error && !cancelTooLate;
  const folded = $derived.by(() => {
    const settled = items.filter(canFold);
    const latest = settled.filter(isNews).slice(0, NEWS_OUTSIDE_THE_FOLD);
    return new Set(settled.length > MOST_UNFOLDED ? settled.filter((item) => !latest.includes(item)) : []);
  });
  const summary = $derived(
    ([...OUTCOMES, "checking"] as const).flatMap((stage) => {
      const count = [...folded].filter((item) => item.stage === stage).length;
      return count > 0 ? t("fold.count", { count, stage }) : [];
    }),
  );
  const unread = $derived([...folded].filter(({ upload }) => upload?.notice === "unread").length);
  let isUnfolded = $state(false);
  // Kept outside the rows, so that no change of a row can close a dialog that is being typed in.
  let asked = $state.raw<{ action: Action; upload: Upload }>();
</script>

{#snippet rows(listed: OutboxItem[])}
  {#each listed as item (item.key)}
    <Row {item} {isElsewhere} {onopen} onask={(action, upload) => (asked = { action, upload })} />
  {/each}
{/snippet}

{#if items.length > 0}
  <ul class="panel divided" aria-label={label}>
    {@render rows(items.filter((item) => !folded.has(item)))}
    {#if folded.size > 0}
      <li class="row">
        <p class="grow muted">{formatList(summary)}</p>
        {#if unread > 0}<Badge text={t("fold.unread", { count: unread })} tone="warn" />{/if}
        <button aria-expanded={isUnfolded} onclick={() => (isUnfolded = !isUnfolded)}>
          {isUnfolded ? t("fold.hide") : t("fold.show")}
        </button>
      </li>
      {#if isUnfolded}{@render rows([...folded])}{/if}
    {/if}
  </ul>
{/if}
{#if asked}<FileAction {...asked} {refresh} onclose={() => (asked = undefined)} />{/if}

<style>
  li {
    padding: 0.5rem 0.75rem 0.5rem 1rem;
  }
</style>
