<script lang="ts">
  import Images from "@lucide/svelte/icons/images";
  import type { UploadOptions } from "airlock-client";
  import type { DevConfig } from "../lib/dev";
  import { t } from "../lib/i18n";
  import { filesLink, type Route } from "../lib/route.svelte";
  import { getSession } from "../lib/session.svelte";
  import { sentenceCase } from "../lib/words";
  import Empty from "../ui/Empty.svelte";
  import Problem from "../ui/Problem.svelte";
  import DropZone from "./DropZone.svelte";
  import LateArrival from "./LateArrival.svelte";
  import OpenFile from "./OpenFile.svelte";
  import Outbox from "./Outbox.svelte";
  import Quota from "./Quota.svelte";
  import Tile from "./Tile.svelte";
  import TryIt from "./TryIt.svelte";

  const { space, route, config }: { space: string; route: Route; config: DevConfig } = $props();
  const { airlock, user } = getSession();
  const { outbox, connection } = airlock;
  const feed = $derived(airlock.watchUploads({ space, order: "shared", limit: 24 }));
  const files = $derived($feed.value?.items ?? []);
  const error = $derived($feed.error ?? $outbox.error);

  /** Changes whenever one of the user's uploads comes, goes or gets a verdict. */
  const ownChanges = $derived($outbox.items.map(({ upload }) => upload?.status).join());
  // Without push, a file that has left the outbox would be in neither list until the next poll.
  $effect(() => {
    void ownChanges;
    if (connection.state.mode !== "push") void feed.refresh();
  });

  const send = (file: File, options: UploadOptions = {}) => outbox.add(file, { ...options, space });
  const open = (id: string) => route.openFile(space, id);
  const refresh = () => Promise.all([feed.refresh(), outbox.refresh()]);
</script>

<div class="layout">
  <div class="stack">
    <div class="row wrap">
      <h1 class="grow">{sentenceCase(space)}</h1>
      {#if user.spaces.length > 1}
        <select
          aria-label={t("common.group")}
          value={space}
          onchange={(e) => (location.hash = filesLink(e.currentTarget.value))}
        >
          {#each user.spaces as id (id)}<option value={id}>{sentenceCase(id)}</option>{/each}
        </select>
      {/if}
    </div>
    <DropZone {space} onfile={send} />
    {#if error}<Problem {error} onretry={refresh} />{/if}
    <Outbox {space} {refresh} onopen={({ id }) => open(id)} />
    {#each $feed.value?.late ?? [] as id (id)}<LateArrival {id} {space} onopen={() => open(id)} />{/each}

    {#if $feed.loading}
      <div class="grid" aria-busy="true">
        {#each [0, 1, 2] as index (index)}<div class="skeleton"></div>{/each}
      </div>
    {:else if files.length > 0}
      <ul class="grid" aria-label={t("feed.files")}>
        {#each files as upload (upload.id)}<Tile {upload} onopen={() => open(upload.id)} />{/each}
      </ul>
    {:else if !$feed.error}
      <Empty icon={Images} title={t("feed.empty")}>
        {t("feed.emptyHint")}
      </Empty>
    {/if}
    {#if $feed.value?.hasMore}<button onclick={() => feed.more()}>{t("feed.older")}</button>{/if}
  </div>

  <aside class="stack">
    <TryIt {config} {space} onfile={send} />
    <Quota revision="{ownChanges} {files.length}" />
  </aside>
</div>

{#if route.fileId}
  {#key route.fileId}<OpenFile id={route.fileId} {files} {refresh} onclose={() => route.closeFile()} />{/key}
{/if}

<style>
  .layout {
    display: grid;
    grid-template-columns: 1fr 17.5rem;
    gap: 1.5rem;
    align-items: start;
  }
  .grid {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(13rem, 45%), 1fr));
    gap: 1rem;
  }
  .skeleton {
    aspect-ratio: 1;
    border-radius: var(--radius);
    background: var(--sunken);
  }
  @media (max-width: 56rem) {
    .layout {
      grid-template-columns: 1fr;
    }
  }
</style>
