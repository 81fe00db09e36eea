<!-- @component The user's files that are not in the feed: on their way, held, or refused. -->
<script lang="ts">
  import type { OutboxItem, Upload } from "airlock-client";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import FileAction, { type Action } from "./FileAction.svelte";
  import Row from "./Row.svelte";
  import { needsNotice } from "./stages";

  interface Props {
    space: string;
    refresh: () => Promise<unknown>;
    onopen: (id: string) => void;
  }
  const { space, refresh, onopen }: Props = $props();
  const { outbox } = getSession().airlock;
  const items = $derived(
    $outbox.items.filter((item) => item.space === space && (item.stage !== "approved" || needsNotice(item))),
  );
  const isGoodNews = (item: OutboxItem) => item.stage === "approved" && !item.cancelTooLate;
  const lists = $derived([
    ["outbox.approved", items.filter(isGoodNews)],
    ["outbox.yours", items.filter((item) => !isGoodNews(item))],
  ] as const);
  // Kept outside the rows, so that no change of a row can close a dialog that is being typed in.
  let asked = $state.raw<{ action: Action; upload: Upload }>();
</script>

{#each lists as [label, listed] (label)}{#if listed.length > 0}
    <ul class="panel divided" aria-label={t(label)}>
      {#each listed as item (item.key)}
        <Row {item} {onopen} onask={(action, upload) => (asked = { action, upload })} />
      {/each}
    </ul>
  {/if}{/each}
{#if asked}<FileAction {...asked} {refresh} onclose={() => (asked = undefined)} />{/if}
