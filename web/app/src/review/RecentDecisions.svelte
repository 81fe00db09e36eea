<script lang="ts">
  import { t } from "../lib/i18n";
  import { actionLabel, titleOf } from "./wording";
  import type { Worklist } from "./worklist.svelte";

  const { list }: { list: Worklist } = $props();
</script>

<div class="stack tight">
  <h2>{t("decision.latest")}</h2>
  <ul class="panel divided" aria-label={t("decision.latest")}>
    {#each list.decided as decided, index (decided)}
      {const { text, tone } = $derived(actionLabel(decided.verdict, decided.upload.status))}
      <li class="row" data-tone={tone}>
        <div class="grow">
          <bdi class="name">{titleOf(decided.upload)}</bdi>
          <span class="row muted"><span class="dot"></span>{text}</span>
        </div>
        <button title={t("decision.undoHint")} onclick={() => list.undo(decided)}>
          {t("decision.undo")}{#if index === 0}<kbd>U</kbd>{/if}
        </button>
      </li>
    {/each}
  </ul>
</div>

<style>
  li {
    padding: 0.5rem 0.65rem 0.5rem 1rem;
  }
</style>
