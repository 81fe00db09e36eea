<!-- @component The user's files that are not in a group's feed: on their way, held, or refused. -->
<script lang="ts">
  import type { OutboxItem, Upload } from "airlock-client";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Rows from "./Rows.svelte";
  import { needsNotice } from "./stages";

  interface Props {
    space: string;
    refresh: () => Promise<unknown>;
    onopen: (upload: Upload) => void;
  }
  const { space, refresh, onopen }: Props = $props();
  const { outbox } = getSession().airlock;
  const items = $derived(
    $outbox.items.filter((item) => item.space === space && (item.stage !== "approved" || needsNotice(item))),
  );
  const isGoodNews = (item: OutboxItem) => item.stage === "approved" && !item.cancelTooLate;
</script>

<Rows label={t("outbox.approved")} items={items.filter(isGoodNews)} {refresh} {onopen} />
<Rows label={t("outbox.yours")} items={items.filter((item) => !isGoodNews(item))} {refresh} {onopen} />
