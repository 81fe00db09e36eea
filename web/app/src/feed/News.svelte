<!-- @component Tells the user what has become of their files in the groups that are not on screen. -->
<script lang="ts">
  import type { OutboxItem } from "airlock-client";
  import { t } from "../lib/i18n";
  import type { Route } from "../lib/route.svelte";
  import { getSession } from "../lib/session.svelte";
  import { isNews, readHere } from "./notices";
  import Rows from "./Rows.svelte";

  const { route }: { route: Route } = $props();
  const { outbox } = getSession().airlock;
  const place = $derived(`${route.screen} ${route.space}`);
  const isOnScreen = ({ space }: OutboxItem) => route.screen === "files" && space === route.space;

  $effect(() => {
    void place;
    return () => readHere.clear();
  });
</script>

<div>
  <Rows
    label={t("outbox.news")}
    items={$outbox.items.filter((item) => isNews(item) && !isOnScreen(item))}
    isElsewhere
    refresh={() => outbox.refresh()}
    onopen={({ space, id }) => space && route.openFile(space, id)}
  />
</div>

<style>
  div:has(:global(ul)) {
    margin-bottom: 1rem;
  }
</style>
