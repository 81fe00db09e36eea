<!-- @component Every reason at once, so that one click or one key chooses. -->
<script lang="ts">
  import type { Reason } from "airlock-client";
  import { t } from "../lib/i18n";
  import { REASON_KEYS, reasonName, REASONS } from "../lib/reasons";

  let { reason = $bindable(), showsKeys }: { reason?: Reason; showsKeys?: boolean } = $props();
</script>

<!-- A radio button would count as a field, and silence the console's keys while it had the focus. -->
<div class="row wrap" role="group" aria-label={t("grounds.reason")}>
  {#each REASONS as each (each)}
    <button type="button" aria-pressed={each === reason} onclick={() => (reason = each)}>
      {reasonName(each)}{#if showsKeys}<kbd>{REASON_KEYS[each]}</kbd>{/if}
    </button>
  {/each}
</div>

<style>
  div {
    justify-content: var(--justify, start);
    gap: 0.35rem;
    color: var(--text);
  }
  button {
    min-height: 2rem;
    padding: 0 0.6rem;
    font-size: 0.87rem;
  }
  [aria-pressed="true"] {
    border-color: var(--text);
    background: var(--text);
    color: var(--surface);
  }
  @media (pointer: coarse) {
    button {
      min-height: 2.5rem;
    }
  }
</style>
