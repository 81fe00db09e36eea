<script lang="ts">
  import type { Upload } from "airlock-client";
  import { onMount } from "svelte";
  import { getSession } from "../lib/session.svelte";
  import { formatBytes, sentenceCase } from "../lib/words";
  import Badge from "../ui/Badge.svelte";
  import Complaints from "./Complaints.svelte";
  import type { Verdict } from "./decisions";
  import Evidence from "./Evidence.svelte";
  import History from "./History.svelte";
  import Notices from "./Notices.svelte";
  import type { OpenCase } from "./open-case.svelte";
  import Scores from "./Scores.svelte";
  import { caseLabel, titleOf } from "./wording";

  interface Props {
    file: OpenCase;
    ondecide: (verdict: Verdict) => void;
    onblocked: (upload: Upload) => void;
  }
  const { file, ondecide, onblocked }: Props = $props();
  const session = getSession();
  const upload = $derived(file.upload);
  const audience = $derived(upload.visibility === "space" ? (upload.space ?? "") : upload.visibility);
  const APPROVALS: Record<string, string> = { rejected: "Restore", deleted: "Dismiss" };
  let noteField: HTMLInputElement;

  onMount(() => file.follow());

  export const focusNote = () => noteField.focus();
</script>

<!--
  A button that cannot decide still takes a click, so that the moderator is told why. It ignores the second
  half of a double click, which was aimed at whatever was there before.
-->
{#snippet button(verdict: Verdict, text: string, key: string, hint?: string)}
  {const obstacle = $derived(file.obstacleTo(verdict))}
  <button
    class={verdict === "approved" ? "primary" : "danger"}
    aria-disabled={Boolean(obstacle)}
    title={obstacle ?? hint}
    onclick={({ detail: clicks }) => clicks <= 1 && ondecide(verdict)}
  >
    {text}<kbd>{key}</kbd>
  </button>
{/snippet}

<article class="panel divided" aria-label="File under review" aria-busy={file.loading}>
  <div class="row padded">
    <div class="grow">
      <h2 class="name" title={upload.name}>{file.loading ? "Opening " : ""}<bdi>{titleOf(upload)}</bdi></h2>
      <p class="muted">
        <bdi>{session.nameOf(upload.owner)}</bdi> · <bdi>{sentenceCase(audience)}</bdi> ·
        {formatBytes(upload.size ?? 0)}
      </p>
    </div>
    {#if upload.review?.block}<Badge text="Blocked" tone="bad" />{/if}
    <Badge {...caseLabel(file.latest ?? upload)} />
  </div>

  <Evidence {file} />
  {#if upload.review}<Complaints review={upload.review} />{/if}

  <div class="stack padded">
    <div class="row wrap">
      <input
        aria-label="Note"
        placeholder="Note for the history (N)"
        maxlength="2000"
        bind:this={noteField}
        bind:value={file.note}
        onkeydown={({ key, isComposing }) =>
          !isComposing && (key === "Enter" || key === "Escape") && noteField.blur()}
      />
      {@render button("approved", APPROVALS[upload.status] ?? "Approve", "A")}
      {@render button("rejected", "Reject", "R")}
      {#if session.can("moderator")}
        {@render button("blocked", "Block", "B", "Reject it, and every other upload of the same bytes")}
      {/if}
    </div>
    <!-- Under the buttons, so that a notice does not move them from under the pointer. -->
    <Notices {file} {onblocked} />
  </div>

  <div class="facts padded">
    <Scores moderation={upload.moderation} />
    <History entries={file.history} />
  </div>
</article>

<style>
  input {
    flex: 1 1 14rem;
  }
  [aria-disabled="true"] {
    opacity: 0.55;
    cursor: default;
  }
  .facts {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(16rem, 100%), 1fr));
    gap: 1.25rem 2.5rem;
  }
  @media (max-width: 30rem) {
    input {
      flex-basis: 100%;
    }
    button {
      flex: auto;
    }
  }
</style>
