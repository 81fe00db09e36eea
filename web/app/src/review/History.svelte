<script lang="ts">
  import type { HistoryEntry } from "airlock-client";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Message from "../ui/Message.svelte";
  import Time from "../ui/Time.svelte";
  import { actionLabel, outcomeOf, REJECTIONS } from "./wording";

  const { entries }: { entries: HistoryEntry[] } = $props();
  const session = getSession();
  // An owner can change the sharing without end, so a run of changes is shown as its last.
  const steps = $derived(
    entries.filter(({ action }, index) => action !== "shared" || entries[index + 1]?.action !== "shared"),
  );
</script>

<section class="stack tight" aria-label={t("case.history")}>
  <h3>{t("case.history")}</h3>
  <ol class="stack tight">
    {#each steps as step (step.version)}
      {const { action, status, actor, note, at, moderation } = $derived(step)}
      {const outcome = $derived(outcomeOf(step))}
      {const { text, tone } = $derived(actionLabel(action, status))}
      <li data-tone={tone}>
        <div class="row">
          <span class="dot"></span>{text}
          <bdi class="muted grow">{actor && session.nameOf(actor)}</bdi>
          <span class="muted"><Time {at} /></span>
        </div>
        {#if outcome}<p class="muted">{outcome}</p>{/if}
        {#if REJECTIONS.includes(action) && moderation?.message}
          <p class="muted"><Message key="history.message" values={{ message: moderation.message }} /></p>
        {/if}
        {#if note}<p class="muted"><bdi>{note}</bdi></p>{/if}
      </li>
    {/each}
  </ol>
</section>

<style>
  li {
    font-size: 0.93rem;
  }
  p {
    margin-left: 1rem;
  }
</style>
