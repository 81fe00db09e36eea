<!-- @component The user's documents, newest first, kept current as any tab changes them. -->
<script lang="ts">
  import type { ListedDocument } from "airlock-client";
  import { onMount } from "svelte";
  import { t } from "../lib/i18n";
  import { importLink } from "../lib/route.svelte";
  import { getSession } from "../lib/session.svelte";
  import Problem from "../ui/Problem.svelte";
  import Time from "../ui/Time.svelte";
  import { KEY_PREFIX } from "./draft.svelte";

  const PAGE = 20;
  const { openKey }: { openKey?: string } = $props();
  const { airlock } = getSession();
  let documents = $state.raw<ListedDocument[]>();
  let hasMore = $state(false);
  let error = $state<Error>();
  let wanted = PAGE;
  let isReading = false;
  let isStale = false;

  async function read() {
    const found: ListedDocument[] = [];
    let cursor: string | undefined;
    do {
      const page = await airlock.listDocuments({ cursor, limit: PAGE });
      found.push(...page.items);
      cursor = page.next_cursor ?? undefined;
    } while (cursor && found.length < wanted);
    [documents, hasMore, error] = [found, !!cursor, undefined];
  }

  /** Reads never overlap, so a burst of events costs few of them, and an old answer replaces no newer one. */
  export async function refresh() {
    isStale = true;
    if (isReading) return;
    isReading = true;
    while (isStale) {
      isStale = false;
      await read().catch((caught: Error) => (error = caught));
    }
    isReading = false;
  }

  function showOlder() {
    wanted += PAGE;
    void refresh();
  }

  onMount(() => {
    void refresh();
    return airlock.onEvent(({ type }) => type === "document.updated" && refresh(), refresh);
  });
</script>

<aside class="stack tight">
  <h2>{t("documents.title")}</h2>
  {#if error}<Problem {error} onretry={refresh} />{/if}
  {#if documents?.length}
    <ul class="panel divided" aria-label={t("documents.title")}>
      {#each documents as { key, title, status, counts, created_at } (key)}
        <li>
          <a href={importLink(key)} aria-current={key === openKey ? "page" : undefined}>
            <bdi class="name">{title ?? (key.startsWith(KEY_PREFIX) ? t("documents.untitled") : key)}</bdi>
            <span class="muted">
              {status === "importing"
                ? t("documents.importing")
                : t("documents.links", { count: counts.total })}
              {#if created_at}· <Time at={created_at} />{/if}
            </span>
          </a>
        </li>
      {/each}
    </ul>
    {#if hasMore}<button onclick={showOlder}>{t("documents.older")}</button>{/if}
  {:else if documents}
    <p class="muted">{t("documents.empty")}</p>
  {/if}
</aside>

<style>
  ul {
    overflow: hidden;
  }
  a {
    display: block;
    padding: 0.6rem 1rem;
    outline-offset: -2px;
    color: inherit;
    text-decoration: none;
  }
  a:hover,
  a[aria-current] {
    background: var(--sunken);
  }
</style>
