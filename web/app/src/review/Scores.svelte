<script lang="ts">
  import type { Upload } from "airlock-client";
  import { CATEGORIES, count, isByTheGroup, reasonText, sentenceCase } from "../lib/words";

  const HIGHEST_SEVERITY = 7;
  const { moderation }: { moderation: Upload["moderation"] } = $props();
  // The findings come gravest first. They add the categories of any classifier besides Content Safety.
  const further = $derived(
    moderation?.findings.filter(({ check }) => check === "moderations").toReversed() ?? [],
  );
  const scores = $derived(
    Object.entries({
      ...moderation?.severities,
      ...Object.fromEntries(
        further
          .filter(({ category }) => !(category in CATEGORIES))
          .map(({ category, severity }) => [category, severity]),
      ),
    }),
  );
  const views = $derived(moderation?.views);
</script>

<section class="stack tight" aria-label="Scores">
  <h3>Scores</h3>
  {#each scores as [category, severity] (category)}
    <label data-tone={category === moderation?.reason ? "warn" : "plain"}>
      {CATEGORIES[category] ?? sentenceCase(category)}
      <progress max={HIGHEST_SEVERITY} value={severity}></progress>
      <span>{severity}</span>
    </label>
  {/each}
  <p class="muted">
    {#if moderation?.reason}{reasonText(moderation)}.{/if}
    {#if moderation?.cause && !isByTheGroup(moderation)}The cause: <bdi>
        {moderation.cause}
      </bdi>.{/if}
    {#if scores.length === 0}There are no scores.{:else if views}Checked {views.checked} of {count(
        views.total,
        "view",
      )}.{/if}
    {#if moderation?.view && views?.total !== 1}Decided by: <bdi>{moderation.view}</bdi>.{/if}
    {#if moderation?.unchecked.includes("sound")}The sound was not checked.{/if}
    {#if moderation?.unchecked.includes("picture_text")}Words in its pictures may not have been read.{/if}
    {#if moderation?.unchecked.includes("shapes")}What its shapes draw was not checked.{/if}
  </p>
</section>

<style>
  label {
    display: grid;
    grid-template-columns: 7.5rem 1fr 1ch;
    align-items: center;
    gap: 0.7rem;
    font-size: 0.93rem;
  }
</style>
