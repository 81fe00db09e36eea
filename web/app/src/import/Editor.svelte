<!-- @component The form for a new document or an edit. -->
<script lang="ts">
  import type { DocumentFiles } from "airlock-client";
  import { sampleDocument } from "../lib/dev";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import { attempt } from "../lib/toasts.svelte";
  import Ask from "../ui/Ask.svelte";
  import Problem from "../ui/Problem.svelte";
  import type { Draft, Drafts } from "./draft.svelte";
  import FolderChooser from "./FolderChooser.svelte";
  import { audienceHint, audienceName, importError, sharingFor, type Audience } from "./wording";

  interface Props {
    draft: Draft;
    drafts: Drafts;
    /** Who may open the files now, if this is an edit. */
    current?: Audience;
    converterUrl?: string | null;
    onimported: (key: string) => void;
  }
  const { draft, drafts, current, converterUrl, onimported }: Props = $props();
  const { airlock, user } = getSession();
  const fields = $derived(draft.fields);
  const audiences = $derived(
    new Set<Audience>([
      "public",
      ...user.spaces.map((id) => `space:${id}` as const),
      "private",
      fields.audience,
    ]),
  );
  const id = $props.id();

  $effect(() => draft.save());

  /** With a version, it is refused if the document has been edited since. */
  async function send(sent: Draft, version: number | null) {
    // The form may be gone by the time that the answer comes, and its props with it.
    const finished = onimported;
    const { markdown, remote, audience, path } = sent.fields;
    const { folder, key } = sent;
    const named: string[] = [];
    const files: DocumentFiles | undefined = folder && {
      find(each) {
        named.push(each);
        return folder.find(path, each);
      },
      onProgress: (done, total) => (sent.sending = { done, total }),
    };
    // A document that the API made can be public and in a group, which this form cannot say.
    const sharing = audience === current && version !== null ? {} : sharingFor(audience);
    [sent.sending, sent.error] = [{ done: 0, total: 0 }, undefined];
    try {
      const answer = await airlock.putDocument(key, { markdown, remote, version, ...sharing }, files);
      drafts.finish(sent, answer, folder?.besides(path, named) ?? []);
      finished(key);
    } catch (caught) {
      throw importError(caught as Error);
    } finally {
      sent.sending = undefined;
    }
  }

  /** The dialog calls this after the form has gone. */
  const dismisser = (stale: Draft) => () => (stale.isStale = false);

  function submit() {
    const sent = draft;
    send(sent, sent.fields.version).catch((error: Error & { code?: string }) => {
      if (error.code === "stale_version") sent.isStale = true;
      else sent.error = error;
    });
  }
</script>

<div class="panel padded stack">
  <FolderChooser {draft} disabled={!!draft.sending} />
  <textarea
    class="mono"
    rows="14"
    aria-label={t("editor.markdown")}
    spellcheck="false"
    placeholder={t("editor.placeholder")}
    readonly={!!draft.sending}
    bind:value={fields.markdown}></textarea>
  {#if !draft.isSaved}<p class="muted">{t("editor.notKept")}</p>{/if}
  <div class="stack tight">
    <div class="row wrap">
      <label for={id}>{t("editor.audience")}</label>
      <select {id} bind:value={fields.audience}>
        {#each audiences as each (each)}<option value={each}>{audienceName(each)}</option>{/each}
      </select>
    </div>
    <p class="muted">{audienceHint(fields.audience)}</p>
  </div>
  <div>
    <label class="row">
      <input type="checkbox" bind:checked={fields.remote} />{t("editor.remote")}
    </label>
    {#if !fields.remote}<p class="muted">{t("editor.remoteHint")}</p>{/if}
  </div>
  {#if draft.error}<Problem error={draft.error} />{/if}
  {#if draft.sending?.total}
    <progress max={draft.sending.total} value={draft.sending.done} aria-label={t("editor.progress")}
    ></progress>
  {/if}
  <div class="row wrap">
    <span class="grow"></span>
    {#if current}
      <button disabled={!!draft.sending} onclick={() => drafts.discard(draft)}>{t("common.discard")}</button>
    {:else if converterUrl && !fields.markdown.trim()}
      <button onclick={() => attempt(async () => (fields.markdown = await sampleDocument(converterUrl)))}>
        {t("editor.sample")}
      </button>
    {:else if fields.markdown || draft.folder}
      <button disabled={!!draft.sending} onclick={() => drafts.discard(draft)}>{t("editor.clear")}</button>
    {/if}
    <button class="primary" disabled={!!draft.sending || !fields.markdown.trim()} onclick={submit}>
      {current ? t("editor.importAgain") : t("editor.import")}
    </button>
  </div>
</div>

{#if draft.isStale}
  <Ask
    title={t("editor.staleTitle")}
    detail={t("editor.staleDetail")}
    verb={t("editor.overwrite")}
    done={t("folder.replaced")}
    action={() => send(draft, null)}
    onclose={dismisser(draft)}
  />
{/if}

<style>
  select {
    max-width: 100%;
  }
</style>
