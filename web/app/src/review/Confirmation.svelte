<!-- @component Shows the verdict that a key has chosen, until the moderator confirms it or drops it. -->
<script lang="ts">
  import { t } from "../lib/i18n";
  import type { Verdict } from "./decisions";
  import { CONFIRM_KEYS } from "./keys";
  import type { OpenCase } from "./open-case.svelte";
  import { verdictName } from "./wording";

  const { file, verdict, onconfirm }: { file: OpenCase; verdict: Verdict; onconfirm: () => void } = $props();
  const obstacle = $derived(file.obstacleTo(verdict));
  const name = $derived(verdictName(verdict, file.upload));
</script>

<section
  class="row wrap tinted"
  aria-label={t("keys.choice")}
  data-tone={verdict === "approved" ? "good" : "bad"}
>
  <p role="status">{obstacle ?? t("keys.chosen", { verdict: name })}</p>
  <div class="row">
    <button onclick={() => (file.choice = undefined)}>{t("common.cancel")}<kbd>Esc</kbd></button>
    {#if !obstacle}
      <button class="primary" onclick={onconfirm}>{t("keys.confirm")}<kbd>{CONFIRM_KEYS}</kbd></button>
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
  p {
    font-weight: 600;
  }
  button.primary {
    background: var(--tone);
    color: var(--surface);
  }
</style>
