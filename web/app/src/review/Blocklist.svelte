<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import { AirlockError, type BlocklistEntry, type Upload } from "airlock-client";
  import { onMount } from "svelte";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import { sayProblem } from "../lib/toasts.svelte";
  import Empty from "../ui/Empty.svelte";
  import Message from "../ui/Message.svelte";
  import Problem from "../ui/Problem.svelte";
  import Time from "../ui/Time.svelte";
  import { titleOf } from "./wording";

  /** A row stays when its block is lifted, or the next one would move under the second half of a double click. */
  type Row = BlocklistEntry & { name?: string | null; stage?: "lifting" | "lifted" };

  /** The entry that bars `barred` comes first, whichever page it is on. */
  const { barred, onback }: { barred?: Upload; onback: () => void } = $props();
  const session = getSession();
  const sought = $derived(barred?.review?.block ?? barred?.review?.resembles);
  let rows = $state<Row[]>();
  let cursor = $state<string>();
  let error = $state<Error>();

  async function loadMore() {
    try {
      const page = await session.airlock.blocklist({ cursor, limit: 50 });
      const entries = sought ? [sought, ...page.items] : page.items;
      const files = await session.airlock.getMany(entries.flatMap(({ upload_id }) => upload_id ?? []));
      rows ??= [];
      for (const entry of entries) {
        if (rows.some(({ id }) => id === entry.id)) continue;
        rows.push({ ...entry, name: files.find(({ id }) => id === entry.upload_id)?.name });
      }
      [cursor, error] = [page.next_cursor ?? undefined, undefined];
    } catch (caught) {
      error = caught as Error;
    }
  }
  onMount(loadMore);

  async function unblock(row: Row) {
    row.stage = "lifting";
    try {
      await session.airlock.unblock(row.id);
      row.stage = "lifted";
    } catch (caught) {
      // The entry is gone if a colleague removed it, or if the answer to a first try was lost.
      row.stage = caught instanceof AirlockError && caught.code === "not_found" ? "lifted" : undefined;
      if (!row.stage) sayProblem(caught as Error);
    }
  }
</script>

{#if barred}
  <div class="row">
    <p class="grow">
      <Message
        key={barred.review?.block ? "blocklist.bars" : "blocklist.resembles"}
        values={{ name: titleOf(barred) }}
      />
    </p>
    <button onclick={onback}>{t("blocklist.back")}</button>
  </div>
{/if}
{#if error}<Problem {error} onretry={loadMore} />{/if}
{#if rows?.length}
  <ul class="panel divided" aria-label={t("blocklist.label")}>
    {#each rows as row (row.id)}
      {const { id, name, sha256, note, by, created_at, stage, is_list } = $derived(row)}
      <li class="row padded" aria-current={id === sought?.id}>
        <div class={["grow", stage]}>
          <bdi class="name">{is_list ? t("blocklist.list") : (name ?? t("case.deletedFile"))}</bdi>
          {#if note}<p class="muted"><bdi>{note}</bdi></p>{/if}
          <p class="muted">
            <Message
              key="blocklist.by"
              values={{ who: by ? session.nameOf(by) : t("decision.aModerator") }}
            /> · <Time at={created_at} />
            {#if !is_list}· {t("blocklist.hash")} <code title={sha256}>{sha256.slice(0, 12)}…</code>{/if}
          </p>
        </div>
        <button disabled={Boolean(stage)} onclick={() => unblock(row)}>
          {stage === "lifted" ? t("blocklist.unblocked") : t("blocklist.unblock")}
        </button>
      </li>
    {/each}
  </ul>
{/if}
{#if cursor}
  <button onclick={loadMore}>{t("common.showMore")}</button>
{:else if rows?.every(({ stage }) => stage === "lifted")}
  <Empty icon={Ban} title={t("blocklist.empty")}>
    {t("blocklist.emptyHint")}
  </Empty>
{/if}

<style>
  ul {
    overflow: hidden;
  }
  p {
    overflow-wrap: anywhere;
  }
  [aria-current="true"] {
    background: color-mix(in srgb, var(--accent) 10%, var(--surface));
    box-shadow: inset 3px 0 var(--accent);
  }
  .lifted {
    opacity: 0.55;
  }
</style>
