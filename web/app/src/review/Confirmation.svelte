<!-- @component Shows the verdict that a key has chosen, until the moderator confirms it or drops it. -->
<script lang="ts">
  import { sentences, t, withStop } from "../lib/i18n";
  import { reasonName } from "../lib/reasons";
  import ReasonPicker from "../ui/ReasonPicker.svelte";
  import type { Verdict } from "./decisions";
  import { CONFIRM_KEYS } from "./keys";
  import type { OpenCase } from "./open-case.svelte";
  import { keptReasonOf, verdictName } from "./wording";

  interface Props {
    file: OpenCase;
    verdict: Verdict;
    onconfirm: () => void;
    onmessage: () => void;
  }
  const { file, verdict, onconfirm, onmessage }: Props = $props();
  const obstacle = $derived(file.obstacleTo(verdict));
  const tellsOwner = $derived(!obstacle && verdict !== "approved" && file.upload.status !== "deleted");
  const summary = $derived.by(() => {
    const choice = t("keys.chosen", { verdict: verdictName(verdict, file.upload) });
    if (!tellsOwner) return choice;
    const reason = file.reason ? reasonName(file.reason) : keptReasonOf(file.upload);
    return sentences(
      withStop(choice),
      file.needsReason(verdict) ? t("grounds.needed") : t("suspension.reason", { reason }),
      !!file.message.text.trim() && t("keys.withMessage"),
    );
  });
</script>

<section
  class="confirmation row wrap tinted"
  aria-label={t("keys.choice")}
  data-tone={verdict === "approved" ? "good" : "bad"}
>
  {#if tellsOwner}
    <div class="reasons">
      <ReasonPicker
        bind:reason={() => file.reason, (reason) => (file.reason = reason)}
        showsKeys
        --justify="center"
      />
    </div>
  {/if}
  <p role="status">{obstacle ?? summary}</p>
  <div class="row wrap">
    {#if tellsOwner}<button onclick={onmessage}>{t("keys.message")}<kbd>M</kbd></button>{/if}
    <button onclick={() => (file.choice = undefined)}>{t("common.cancel")}<kbd>Esc</kbd></button>
    {#if !obstacle}
      <button class="primary" disabled={file.needsReason(verdict)} onclick={onconfirm}>
        {t("keys.confirm")}<kbd>{CONFIRM_KEYS}</kbd>
      </button>
    {/if}
  </div>
</section>

<style>
  section {
    position: fixed;
    z-index: 2;
    inset: auto 0 0;
    justify-content: center;
    gap: 0.5rem 2rem;
    padding: 0.75rem 1rem;
    border-top: 2px solid var(--tone);
  }
  div {
    justify-content: center;
  }
  .reasons {
    flex-basis: 100%;
  }
  p {
    font-weight: 600;
    text-align: center;
  }
  button.primary {
    background: var(--tone);
    color: var(--surface);
  }
</style>
