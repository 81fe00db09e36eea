<script lang="ts">
  import { t } from "../lib/i18n";
  import { importLink } from "../lib/route.svelte";
  import { getSession } from "../lib/session.svelte";
  import Documents from "./Documents.svelte";
  import { draftsOf } from "./draft.svelte";
  import Editor from "./Editor.svelte";
  import OpenDocument from "./OpenDocument.svelte";

  const { key, converterUrl }: { key?: string; converterUrl: string | null } = $props();
  const drafts = draftsOf(getSession().user.id);
  let list: Documents;

  function open(imported: string) {
    void list?.refresh();
    // The writer may have moved on to another screen while the files were being sent.
    if (location.hash === importLink()) location.hash = importLink(imported);
  }
</script>

<div class="layout">
  <div class="stack">
    {#if key}
      {#key key}<OpenDocument {key} {drafts} onchange={() => list?.refresh()} />{/key}
    {:else}
      <div>
        <h1>{t("editor.title")}</h1>
        <p class="muted">
          {t("editor.hint")}
        </p>
      </div>
      {#key drafts.fresh}<Editor draft={drafts.fresh} {drafts} {converterUrl} onimported={open} />{/key}
    {/if}
  </div>
  <Documents openKey={key} bind:this={list} />
</div>

<style>
  .layout {
    display: grid;
    grid-template-columns: 1fr 17.5rem;
    gap: 1.5rem;
    align-items: start;
  }
  @media (max-width: 56rem) {
    .layout {
      grid-template-columns: 1fr;
    }
  }
</style>
