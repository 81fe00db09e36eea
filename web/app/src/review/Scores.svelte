<script lang="ts">
  import type { Upload } from "airlock-client";
  import { byCode, sentences, t, withStop } from "../lib/i18n";
  import { CATEGORIES, categoryName, groupRuleOf, reasonText } from "../lib/words";
  import Detail from "../ui/Detail.svelte";
  import { viewName } from "./view-names";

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
          .filter(({ category }) => !CATEGORIES.includes(category))
          .map(({ category, severity }) => [category, severity]),
      ),
    }),
  );
  const summary = $derived.by(() => {
    if (!moderation) return t("scores.none");
    const { reason, view, views, unchecked } = moderation;
    return sentences(
      reason && withStop(reasonText(moderation)),
      scores.length === 0 ? t("scores.none") : t("scores.checked", views),
      view && views.total !== 1 && t("scores.decidedBy", { view: viewName(view) }),
      ...unchecked.map((part) => byCode("unchecked", part)),
    );
  });
</script>

<section class="stack tight" aria-label={t("scores.title")}>
  <h3>{t("scores.title")}</h3>
  {#each scores as [category, severity] (category)}
    <label data-tone={category === moderation?.reason ? "warn" : "plain"}>
      {categoryName(category)}
      <progress max={HIGHEST_SEVERITY} value={severity}></progress>
      <span>{severity}</span>
    </label>
  {/each}
  <p class="muted">
    {summary}
    {#if !groupRuleOf(moderation)}<Detail text={moderation?.cause} />{/if}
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
