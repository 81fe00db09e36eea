<script lang="ts">
  import type { Upload } from "airlock-client";
  import { onMount } from "svelte";
  import { formatBytes } from "../lib/formats";
  import { byCode, t } from "../lib/i18n";
  import { reasonName, REASONS } from "../lib/reasons";
  import { getSession } from "../lib/session.svelte";
  import Badge from "../ui/Badge.svelte";
  import Message from "../ui/Message.svelte";
  import Complaints from "./Complaints.svelte";
  import type { Verdict } from "./decisions";
  import Evidence from "./Evidence.svelte";
  import { keepsItsReason } from "./grounds";
  import History from "./History.svelte";
  import Notices from "./Notices.svelte";
  import type { OpenCase } from "./open-case.svelte";
  import Scores from "./Scores.svelte";
  import { caseLabel, keptReasonOf, titleOf, verdictName } from "./wording";

  interface Props {
    file: OpenCase;
    ondecide: (verdict: Verdict) => void;
    onblocked: (upload: Upload) => void;
    onowner: (upload: Upload) => void;
  }
  const { file, ondecide, onblocked, onowner }: Props = $props();
  const session = getSession();
  const upload = $derived(file.upload);
  // A group is shown by its exact id, which is what Group rules and the API take.
  const audience = $derived(
    upload.visibility === "space" ? upload.space : byCode("visibility", upload.visibility),
  );
  let noteField = $state<HTMLInputElement>();
  let messageField = $state<HTMLInputElement>();

  onMount(() => file.follow());

  export const focusNote = () => noteField?.focus();

  export function focusMessage() {
    messageField?.focus();
    // The confirmation's bar may be over it.
    messageField?.scrollIntoView({ block: "center" });
  }

  export const leaveMessage = () => messageField?.blur();

  function leaveField({ key, isComposing, target }: KeyboardEvent) {
    if (!isComposing && (key === "Enter" || key === "Escape")) (target as HTMLElement).blur();
  }

  function press(verdict: Verdict, clicks: number) {
    // With no click it was Space or Enter, which may be part of a sentence.
    if (clicks === 0 || (file.needsReason(verdict) && !file.obstacleTo(verdict))) file.choice = verdict;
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
        <button class="link" title={t("case.ownerHint")} onclick={() => onowner(upload)}>
          <bdi>{session.nameOf(upload.owner)}</bdi>
        </button>
        · <bdi>{audience}</bdi> ·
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
      {#if upload.status !== "deleted"}
        <div class="row wrap">
          <select aria-label={t("case.reason")} bind:value={file.reason}>
            {#if keepsItsReason(upload)}
              <option value={undefined}>{t("case.sameReason", { reason: keptReasonOf(upload) })}</option>
            {:else if !file.reason}
              <option value={undefined}>{t("case.reason")}</option>
            {/if}
            {#each REASONS as each (each)}<option value={each}>
                {t("case.forReason", { reason: reasonName(each) })}
              </option>{/each}
          </select>
          <input
            aria-label={t("case.message")}
            placeholder={t("case.messagePlaceholder")}
            maxlength="1000"
            bind:this={messageField}
            bind:value={file.message.text}
            onkeydown={leaveField}
          />
        </div>
      {/if}
      <div class="row wrap">
        <input
          aria-label={t("case.note")}
          placeholder={t("case.notePlaceholder")}
          maxlength="2000"
          bind:this={noteField}
          bind:value={file.note.text}
          onkeydown={leaveField}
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
  select {
    max-width: min(18rem, 100%);
    text-overflow: ellipsis;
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
    input,
    select {
      flex-basis: 100%;
      max-width: 100%;
    }
    button {
      flex: auto;
    }
  }
</style>
