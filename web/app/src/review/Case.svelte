<script lang="ts">
  import type { Upload } from "airlock-client";
  import { onMount } from "svelte";
  import { formatBytes } from "../lib/formats";
  import { byCode, t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Badge from "../ui/Badge.svelte";
  import Message from "../ui/Message.svelte";
  import Complaints from "./Complaints.svelte";
  import type { Verdict } from "./decisions";
  import Evidence from "./Evidence.svelte";
  import History from "./History.svelte";
  import Notices from "./Notices.svelte";
  import type { OpenCase } from "./open-case.svelte";
  import Scores from "./Scores.svelte";
  import { caseLabel, titleOf, verdictName } from "./wording";

  interface Props {
    file: OpenCase;
    ondecide: (verdict: Verdict) => void;
    onblocked: (upload: Upload) => void;
  }
  const { file, ondecide, onblocked }: Props = $props();
  const session = getSession();
  const upload = $derived(file.upload);
  // A group is shown by its exact id, which is what Group rules and the API take.
  const audience = $derived(
    upload.visibility === "space" ? upload.space : byCode("visibility", upload.visibility),
  );
  let noteField = $state<HTMLInputElement>();

  onMount(() => file.follow());

  export const focusNote = () => noteField?.focus();

  function press(verdict: Verdict, clicks: number) {
    // With no click it was Space or Enter, which may be part of a sentence.
    if (clicks === 0) file.choice = verdict;
    // The second half of a double click was aimed at whatever was there before.
    else if (clicks === 1) ondecide(verdict);
  }
</script>

<!-- A button that cannot decide just now still takes a click, so that the moderator is told why. -->
{#snippet button(verdict: Verdict, key: string, hint?: string)}
  {const obstacle = $derived(file.obstacleTo(verdict))}
  <button
    class={verdict === "approved" ? "primary" : "danger"}
    aria-disabled={Boolean(obstacle)}
    title={obstacle ?? hint}
    onclick={({ detail }) => press(verdict, detail)}
  >
    {verdictName(verdict, upload)}<kbd>{key}</kbd>
  </button>
{/snippet}

<article class="panel divided" aria-label={t("case.label")} aria-busy={file.loading}>
  <div class="row padded">
    <div class="grow">
      <h2 class="name" title={upload.name}>
        {#if file.loading}<Message key="case.opening" values={{ name: titleOf(upload) }} />{:else}<bdi>
            {titleOf(upload)}
          </bdi>{/if}
      </h2>
      <p class="muted">
        <bdi>{session.nameOf(upload.owner)}</bdi> · <bdi>{audience}</bdi> ·
        {formatBytes(upload.size ?? 0)}
      </p>
    </div>
    {#if upload.review?.block}<Badge text={t("action.blocked")} tone="bad" />{/if}
    <Badge {...caseLabel(file.latest ?? upload)} />
  </div>

  <Evidence {file} />
  {#if upload.review}<Complaints review={upload.review} />{/if}

  {#if !file.isLeftToTheSite}
    <div class="stack padded">
      <div class="row wrap">
        <input
          aria-label={t("case.note")}
          placeholder={t("case.notePlaceholder")}
          maxlength="2000"
          bind:this={noteField}
          bind:value={file.note}
          onkeydown={({ key, isComposing }) =>
            !isComposing && (key === "Enter" || key === "Escape") && noteField?.blur()}
        />
        {@render button("approved", "A")}
        {@render button("rejected", "R")}
        {#if session.can("moderator")}
          {@render button("blocked", "B", t("case.blockHint"))}
        {/if}
      </div>
      <!-- Under the buttons, so that a notice does not move them from under the pointer. -->
      <Notices {file} {onblocked} />
    </div>
  {/if}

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
