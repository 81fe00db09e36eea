<!-- @component What a moderator must know before deciding: what has happened meanwhile, and what bars the file. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { getSession } from "../lib/session.svelte";
  import type { OpenCase } from "./open-case.svelte";

  const { file, onblocked }: { file: OpenCase; onblocked: (upload: Upload) => void } = $props();
  const session = getSession();
  const upload = $derived(file.upload);
  const block = $derived(upload.review?.block);
  const resembles = $derived(upload.review?.resembles);
  const matches = $derived(upload.review?.matches ?? []);

  const news = $derived.by(() => {
    const { outcome, latest } = file;
    if (file.deciding) return undefined;
    if (outcome)
      return upload.review?.since && latest?.review?.since
        ? outcome
        : `That file has left the list. ${outcome}`;
    if (file.loading) return undefined;
    if (file.hasNewVersion) return "This file has changed since you opened it.";
    if (file.hasNewReports) return "A new report has come. Until you read it, an approval leaves it open.";
  });
</script>

{#if news}
  <div class="notice row wrap tinted" data-tone="warn" role="alert">
    <p>{news}</p>
    {#if file.latest}<button onclick={() => file.catchUp()}>Show the changes<kbd>C</kbd></button>{/if}
  </div>
{/if}
{#if block}
  <div class="notice row wrap tinted" data-tone="bad">
    <p>
      This file is blocked: <bdi>{block.by ? session.nameOf(block.by) : "a moderator"}</bdi> blocked
      {block.is_list ? "a list that has it" : block.upload_id === upload.id ? "it" : "another copy of it"}. It
      cannot be approved until that entry is removed.
    </p>
    <button onclick={() => onblocked(upload)}>Go to the entry</button>
  </div>
{/if}
{#if resembles && !block}
  <div class="notice row wrap tinted" data-tone="warn">
    <p>
      It looks like {resembles.is_list
        ? "a picture on an imported list"
        : "a blocked file"}{#if resembles.note}: <bdi>{resembles.note}</bdi>{/if}.
    </p>
    <button onclick={() => onblocked(upload)}>Go to the entry</button>
  </div>
{/if}
{#if upload.review?.stripped === false && upload.status !== "deleted"}
  <p class="notice tinted" data-tone="warn">
    Its hidden metadata is not removed, so anyone who can download it may learn its author, or where it was
    made.
  </p>
{/if}
{#if matches.length > 0}
  <p class="notice tinted" data-tone="warn">Found in it: <bdi>{matches.join(", ")}</bdi></p>
{/if}
{#if upload.status === "review" && !session.can("moderator")}
  <p class="muted">Your approval holds in this group alone.</p>
{:else if upload.status === "deleted"}
  <p class="muted">
    Its owner has deleted this file. A decision closes the case, and the file stays deleted.
  </p>
{:else if upload.status === "rejected"}
  <p class="muted">This file is rejected. Restoring it approves it, and its audience sees it at once.</p>
{:else if upload.status === "approved" && !upload.review?.since}
  <p class="muted">This file is approved. Rejecting it takes it down.</p>
{/if}

<style>
  .notice {
    padding: 0.5rem 0.5rem 0.5rem 1rem;
    border-radius: var(--radius);
    font-size: 0.93rem;
    overflow-wrap: anywhere;
  }
  .notice p {
    flex: 1 1 13rem;
  }
</style>
