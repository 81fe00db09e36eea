<script lang="ts">
  import UploadIcon from "@lucide/svelte/icons/upload";
  import type { Policy, UploadOptions } from "airlock-client";
  import { getSession } from "../lib/session.svelte";
  import { formatBytes, KINDS, type Kind } from "../lib/words";

  interface Props {
    space: string;
    onfile: (file: File, options: UploadOptions) => void;
  }
  const { space, onfile }: Props = $props();
  const { airlock } = getSession();
  let picker: HTMLInputElement;
  let hovering = $state(false);
  let keepsMetadata = $state(false);

  // What is pasted or dropped while a dialog is open is meant for the dialog, and never for the whole group.
  const isCovered = () => document.querySelector("dialog[open]") !== null;

  function take(files?: FileList | null) {
    hovering = false;
    if (!isCovered())
      for (const file of files ?? []) onfile(file, keepsMetadata ? { keep_metadata: true } : {});
  }

  function hover(event: DragEvent) {
    hovering = !isCovered() && (event.dataTransfer?.types.includes("Files") ?? false);
  }

  function limitsOf({ kinds, max_bytes }: Policy): string {
    const what = kinds
      ?.map((kind) => KINDS[kind as Kind] ?? kind)
      .join(", ")
      .toLowerCase()
      .replace("pdf", "PDF");
    const size = max_bytes ? ` of up to ${formatBytes(max_bytes)}` : "";
    return kinds?.length === 0
      ? "This group takes no files."
      : what || size
        ? `This group takes only ${what ?? "files"}${size}.`
        : "";
  }

  function pick() {
    take(picker.files);
    // Otherwise choosing the same file again would be no change.
    picker.value = "";
  }
</script>

<svelte:window
  ondragover={hover}
  ondragleave={() => (hovering = false)}
  ondrop={(event) => take(event.dataTransfer?.files)}
  onpaste={(event) => take(event.clipboardData?.files)}
/>

<div class={["panel row wrap", { hovering }]}>
  <span><UploadIcon /></span>
  <div class="grow">
    <h2>{hovering ? "Drop to share" : "Share files"}</h2>
    <p class="muted keyboard-only">Drop or paste them anywhere. The group sees each once it is approved.</p>
    <!-- Only a hint: the server applies the rules, and says which one kept a file back. -->
    {#await airlock.policy(space).then(limitsOf, () => "") then limits}<div class="muted">
        {limits}
      </div>{/await}
    <label class="row muted">
      <input type="checkbox" bind:checked={keepsMetadata} />Keep authors and other hidden details in documents
    </label>
  </div>
  <button class="primary" onclick={() => picker.click()}>Choose files</button>
  <input type="file" multiple hidden bind:this={picker} onchange={pick} />
</div>

<style>
  .panel {
    gap: 1rem;
    padding: 1.1rem 1.25rem;
    border: 1.5px dashed color-mix(in srgb, var(--muted) 45%, transparent);
  }
  span,
  .hovering {
    background: color-mix(in srgb, var(--accent) 12%, var(--surface));
  }
  .hovering {
    border-color: var(--accent);
  }
  span {
    display: grid;
    padding: 0.7rem;
    border-radius: 10px;
    color: var(--accent);
    font-size: 1.15rem;
  }
  @media (max-width: 30rem) {
    p {
      display: none;
    }
  }
</style>
