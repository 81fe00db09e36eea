<!-- @component Chooses a list's order, and narrows it. -->
<script lang="ts">
  import type { ReviewFilter } from "airlock-client";
  import { chosen, t } from "../lib/i18n";
  import { reasonName, REASONS } from "../lib/reasons";
  import { getSession } from "../lib/session.svelte";
  import { CATEGORIES, kindName, KINDS } from "../lib/words";
  import type { Worklist } from "./worklist.svelte";

  const NEVER_LISTED = ["approved_before", "trusted"];
  const ONLY_WAITING = ["reported", "appealed"];

  const { list }: { list: Worklist } = $props();
  const session = getSession();
  const { status, order, reason, kind, owner } = $derived(list.filter);
  const reasons = $derived.by(() => {
    const likely = status ? REASONS : [...ONLY_WAITING, ...CATEGORIES];
    const absent = [...NEVER_LISTED, ...(status ? ONLY_WAITING : [...REASONS, "kind_not_allowed"])];
    // Another classifier's categories are known only from the files that have them.
    const seen = list.items.flatMap(({ moderation }) => moderation?.reason ?? []);
    const rest = [...Object.keys(chosen.current.language.reasons), ...seen, ...(reason ? [reason] : [])];
    return new Set([...likely, ...rest.filter((each) => !absent.includes(each))]);
  });

  const set = (field: keyof ReviewFilter) => (value?: string) => list.change({ [field]: value || undefined });
</script>

<div class="row wrap" role="group" aria-label={t("filter.label")}>
  {#if !status}
    <select aria-label={t("filter.order")} bind:value={() => order, set("order")}>
      <option value="priority">{t("filter.priority")}</option>
      <option value="oldest">{t("filter.oldest")}</option>
    </select>
  {/if}
  <select aria-label={t("filter.reason")} bind:value={() => reason ?? "", set("reason")}>
    <option value="">{t("filter.anyReason")}</option>
    {#each reasons as each (each)}<option value={each}>{reasonName(each)}</option>{/each}
  </select>
  <select aria-label={t("filter.kind")} bind:value={() => kind ?? "", set("kind")}>
    <option value="">{t("filter.anyKind")}</option>
    {#each KINDS as each (each)}<option value={each}>{kindName(each)}</option>{/each}
  </select>
  <input
    aria-label={t("filter.owner")}
    placeholder={t("filter.owner")}
    autocapitalize="off"
    value={owner ?? ""}
    onchange={({ currentTarget }) => set("owner")(session.idOf(currentTarget.value.trim()))}
    onkeydown={({ key, isComposing, currentTarget }) =>
      key === "Enter" && !isComposing && currentTarget.blur()}
  />
  {#if list.isNarrowed}
    <button onclick={() => list.change({ reason: undefined, kind: undefined, owner: undefined })}>
      {t("filter.clear")}
    </button>
  {/if}
</div>

<style>
  div > :is(select, input) {
    flex: 1 1 9rem;
    width: 9rem;
    max-width: 14rem;
    font-size: 0.93rem;
    text-overflow: ellipsis;
  }
</style>
