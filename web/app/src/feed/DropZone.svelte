<script lang="ts">
  import UploadIcon from "@lucide/svelte/icons/upload";
  import type { Policy, UploadOptions } from "airlock-client";
  import { formatBytes, formatList } from "../lib/formats";
  import { sentences, t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import { kindName } from "../lib/words";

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
    if (kinds?.length === 0) return t("drop.takesNothing");
    return sentences(
      kinds && t("drop.kinds", { kinds: formatList(kinds.map(kindName)) }),
      !!max_bytes && t("drop.size", { size: formatBytes(max_bytes) }),
    );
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
    <h2>{hovering ? t("drop.hovering") : t("drop.title")}</h2>
    <p class="muted keyboard-only">{t("drop.hint")}</p>
    <!-- Only a hint: the server applies the rules, and says which one kept a file back. -->
    {#await airlock.policy(space).catch(() => undefined) then policy}
      <div class="muted">{policy && limitsOf(policy)}</div>{/await}
    <label class="row muted">
      <input type="checkbox" bind:checked={keepsMetadata} />{t("drop.keepMetadata")}
    </label>
  </div>
  <button class="primary" onclick={() => picker.click()}>{t("drop.choose")}</button>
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
    p,
    span {
      display: none;
    }
    .grow,
    button {
      flex-basis: 100%;
    }
  }
</style>
