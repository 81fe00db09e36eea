<!-- @component Takes a converter's folder or ZIP into a draft, by a drop anywhere on the page or by a picker. -->
<script lang="ts">
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import { t } from "../lib/i18n";
  import { Failure } from "../lib/problems";
  import Ask from "../ui/Ask.svelte";
  import Message from "../ui/Message.svelte";
  import Problem from "../ui/Problem.svelte";
  import type { Draft } from "./draft.svelte";
  import { chosenFolder, droppedFolder, fingerprintOf, type Folder } from "./folder";

  const { draft, disabled }: { draft: Draft; disabled: boolean } = $props();
  const documents = $derived(draft.folder?.documents ?? []);
  let folderPicker: HTMLInputElement;
  let filePicker: HTMLInputElement;
  let hovering = $state(false);
  let error = $state<Error>();
  /** A document that would replace what the user has typed, and waits for their word. */
  let offer = $state.raw<{ path: string; accept: () => Promise<void> }>();

  async function showingErrors(action: () => Promise<void>) {
    error = undefined;
    await action().catch((caught: Error) => (error = caught));
  }

  async function open(folder: Folder, path: string) {
    const markdown = await folder.text(path);
    const { fields } = draft;
    const [fingerprint, inTheBox] = await Promise.all([
      fingerprintOf(markdown),
      fingerprintOf(fields.markdown),
    ]);
    const accept = async () => {
      draft.folder = folder;
      Object.assign(fields, { markdown, path, fingerprint });
    };
    // After a reload the draft has its text, perhaps edited, and lacks only its files.
    if (!draft.folder && fields.markdown.trim() && fingerprint === fields.fingerprint)
      [draft.folder, fields.path] = [folder, path];
    else if (!fields.markdown.trim() || [fingerprint, fields.fingerprint].includes(inTheBox)) await accept();
    else offer = { path, accept };
  }

  /** Takes files that come with no Markdown, unless they are meant as the document itself. */
  function add(files: Folder) {
    const { markdown } = draft.fields;
    const unconverted = files.unconverted(markdown);
    const hasOthers = unconverted.length < files.size;
    if (hasOthers) draft.folder = draft.folder?.with(files) ?? files;
    const [path] = unconverted;
    if (path && !(hasOthers && markdown.trim())) throw new Failure(() => t("folder.unconverted", { path }));
  }

  async function take(reading: Promise<Folder>) {
    const folder = await reading;
    const { path } = draft.fields;
    const [first] = folder.documents;
    if (first === undefined) add(folder);
    else await open(folder, folder.documents.includes(path) ? path : first);
  }

  const isOpenTo = ({ dataTransfer }: DragEvent) =>
    !disabled && !document.querySelector("dialog[open]") && !!dataTransfer?.types.includes("Files");

  function drop(event: DragEvent) {
    const { dataTransfer } = event;
    hovering = false;
    if (dataTransfer && isOpenTo(event)) void showingErrors(() => take(droppedFolder(dataTransfer)));
  }

  function pick({ currentTarget: picker }: { currentTarget: HTMLInputElement }) {
    const files = [...(picker.files ?? [])];
    // Otherwise choosing the same folder again would be no change.
    picker.value = "";
    void showingErrors(() => take(chosenFolder(files)));
  }

  function choose(path: string) {
    const { folder } = draft;
    if (folder) void showingErrors(() => open(folder, path));
  }
</script>

<svelte:window
  ondragover={(event) => (hovering = isOpenTo(event))}
  ondragleave={() => (hovering = false)}
  ondrop={drop}
/>

<div class={["zone row wrap", { hovering }]}>
  <FolderOpen />
  <div class="words">
    {#if draft.folder}
      {#if documents.length > 1}
        <select aria-label={t("folder.document")} bind:value={() => draft.fields.path, choose}>
          <option value="" disabled>{t("folder.chooseDocument")}</option>
          {#each documents as path (path)}<option value={path}>{path}</option>{/each}
        </select>
      {:else if documents.length === 1}
        <bdi class="name">{documents[0]}</bdi>
      {/if}
      <p class="muted">
        {t("folder.atHand", { count: draft.folder.size - documents.length })}
      </p>
    {:else if draft.fields.path}
      <p class="muted tinted" data-tone="warn">
        <Message key="folder.chooseAgain" values={{ path: draft.fields.path }} />
      </p>
    {:else}
      <p class="muted">{t("folder.hint")}</p>
    {/if}
  </div>
  <button type="button" {disabled} onclick={() => folderPicker.click()}>{t("folder.choose")}</button>
  <button type="button" {disabled} onclick={() => filePicker.click()}>{t("folder.chooseZip")}</button>
  <input type="file" webkitdirectory hidden bind:this={folderPicker} onchange={pick} />
  <input type="file" multiple hidden bind:this={filePicker} onchange={pick} />
</div>
{#if error}<Problem {error} />{/if}

{#if offer}
  <Ask
    title={t("folder.replaceTitle")}
    detail={t("folder.replaceDetail", { path: offer.path })}
    verb={t("folder.replace")}
    done={t("folder.replaced")}
    action={offer.accept}
    onclose={() => (offer = undefined)}
  />
{/if}

<style>
  .zone {
    gap: 0.6rem;
    padding: 0.7rem 1rem;
    border: 1.5px dashed color-mix(in srgb, var(--muted) 45%, transparent);
    border-radius: var(--radius);
  }
  .hovering {
    border-color: var(--accent);
    background: color-mix(in srgb, var(--accent) 12%, var(--surface));
  }
  .words {
    flex: 1 1 13rem;
  }
  .tinted {
    background: none;
  }
  select {
    max-width: 100%;
  }
</style>
