<!-- @component One of the user's documents: its result, or the form while it is being edited. -->
<script lang="ts">
  import Link from "@lucide/svelte/icons/link";
  import { onMount } from "svelte";
  import { t } from "../lib/i18n";
  import { importLink } from "../lib/route.svelte";
  import { getSession } from "../lib/session.svelte";
  import { attempt } from "../lib/toasts.svelte";
  import Ask from "../ui/Ask.svelte";
  import Empty from "../ui/Empty.svelte";
  import Problem from "../ui/Problem.svelte";
  import type { Drafts } from "./draft.svelte";
  import Editor from "./Editor.svelte";
  import Result from "./Result.svelte";
  import { audienceOf } from "./wording";

  const { key, drafts, onchange }: { key: string; drafts: Drafts; onchange: () => void } = $props();
  const { airlock } = getSession();
  const watch = $derived(airlock.watchDocument(key));
  const imported = $derived(drafts.latest($watch.value));
  const draft = $derived(drafts.editOf(key));
  const sent = $derived(drafts.sent?.key === key ? drafts.sent : undefined);
  let isDeleting = $state(false);
  let isRefreshing = $state(false);

  onMount(() => drafts.resumeEdit(key));

  function refresh() {
    isRefreshing = true;
    void watch.refresh().then(() => (isRefreshing = false));
    onchange();
  }

  async function remove() {
    const deleted = key;
    await airlock.deleteDocument(deleted);
    drafts.forget(deleted);
    onchange();
    location.hash = importLink();
  }
</script>

<div class="row wrap">
  <h1>{draft ? t("document.editing") : t("document.title")}</h1>
  {#if imported && !draft}
    <button onclick={() => drafts.startEdit(imported)}>{t("document.edit")}</button>
    <button class="danger" onclick={() => (isDeleting = true)}>{t("common.delete")}</button>
  {/if}
  <button onclick={() => (location.hash = importLink())}>{t("document.another")}</button>
</div>

{#if $watch.error}<Problem error={$watch.error} onretry={refresh} />{/if}

{#if draft && !$watch.loading}
  <p class="muted">
    {imported || $watch.error ? t("document.editHint") : t("document.deletedWhileEditing")}
  </p>
  <Editor {draft} {drafts} current={imported ? audienceOf(imported) : undefined} onimported={refresh} />
{:else if imported}
  <Result
    {imported}
    before={sent?.markdown}
    unsent={sent?.unsent ?? []}
    onretry={() => attempt(() => airlock.retryDocument(key).then(refresh))}
  />
{:else if !$watch.loading && !$watch.error && !isRefreshing}
  <Empty icon={Link} title={t("document.notFound")}>{t("document.notFoundHint")}</Empty>
{/if}

{#if isDeleting}
  <Ask
    title={t("document.deleteTitle")}
    detail={t("document.deleteDetail")}
    verb={t("common.delete")}
    done={t("common.deleted")}
    action={remove}
    onclose={() => (isDeleting = false)}
  />
{/if}

<style>
  h1 {
    flex: 1 1 16rem;
  }
</style>
