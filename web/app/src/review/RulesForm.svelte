<script lang="ts">
  import { AirlockError, type Limits, type Policy } from "airlock-client";
  import { untrack } from "svelte";
  import { formatList } from "../lib/formats";
  import { byCode, t } from "../lib/i18n";
  import { Failure } from "../lib/problems";
  import { getSession } from "../lib/session.svelte";
  import { say } from "../lib/toasts.svelte";
  import { categoryName, kindName, KINDS, type Kind } from "../lib/words";
  import Message from "../ui/Message.svelte";
  import type { FoundGroup } from "./finding-groups";
  import { saveMerging } from "./merging";
  import { offerRescan } from "./rescans.svelte";
  import {
    draftOf,
    levelsFor,
    megabytesOf,
    mergeRules,
    policyOf,
    problemInRules,
    RULES_FORM,
    type RulesDraft,
  } from "./rules";
  import SaveBar from "./SaveBar.svelte";

  const COLUMNS = [
    { key: "review", title: "rules.hold" },
    { key: "reject", title: "rules.reject" },
  ] as const;

  interface Props extends FoundGroup {
    policy: Policy;
    limits: Limits;
  }
  const given: Props = $props();
  // A form is about one group for as long as it lasts, and a save can outlast it.
  const { space, isKnown, policy, limits } = untrack(() => ({ ...given }));
  const session = getSession();
  const { airlock, unsaved } = session;
  const kept = unsaved.get<{ base: Policy; draft: RulesDraft }>(RULES_FORM + space);
  let latest: Policy = policy;
  /** The rules that the draft was made from. Their version tells the API whether a colleague has saved since. */
  let base = $state.raw(kept?.base ?? policy);
  let draft = $state(kept?.draft ?? draftOf(policy));
  let busy = $state(false);
  let error = $state<Error>();
  let sizeField: HTMLInputElement;

  const offeredKinds = KINDS.filter((kind) => limits.kinds.includes(kind));
  const takesNothing = $derived(!offeredKinds.some((kind) => draft.kinds.includes(kind)));
  const isChanged = $derived(
    JSON.stringify(policyOf(draft, base)) !== JSON.stringify(policyOf(draftOf(base), base)),
  );
  $effect(() =>
    unsaved.set(RULES_FORM + space, isChanged ? { base, draft: $state.snapshot(draft) } : undefined),
  );

  const titleOf = (category: string) => (category ? categoryName(category) : t("rules.everyCategory"));
  const levelName = (level: number) => byCode("level", String(level)) ?? t("rules.otherLevel", { level });

  function take(kind: Kind, isTaken: boolean) {
    draft.kinds = KINDS.filter((each) => (each === kind ? isTaken : draft.kinds.includes(each)));
  }

  function show(read: Policy) {
    [latest, base, draft, error] = [read, read, draftOf(read), undefined];
    unsaved.set(RULES_FORM + space);
  }

  async function takeInColleaguesChanges(): Promise<boolean> {
    latest = await airlock.policy(space);
    const { draft: merged, clashes } = mergeRules(base, draft, latest);
    [base, draft] = [latest, merged];
    if (clashes.length > 0)
      error = new Failure(() =>
        t("rules.clash", {
          rules: formatList(
            clashes.map((key) => t(key)),
            "long",
          ),
        }),
      );
    return !error;
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    // The browser gives no value for a size that is no number, which would pass for "as the site".
    error = problemInRules(
      { ...policyOf(draft, base), ...(sizeField.validity.badInput && { max_bytes: NaN }) },
      limits,
    );
    if (error) return;
    const opened = base;
    busy = true;
    try {
      const saved = await saveMerging(
        () => airlock.setPolicy(space, policyOf(draft, base)),
        takeInColleaguesChanges,
      );
      if (saved) {
        const done = t(base === opened ? "rules.saved" : "form.savedWithColleague");
        if (isKnown) say(done);
        else say(t("rules.savedForUnknown", { group: space }), "bad");
        show(saved);
        if (isKnown) offerRescan(session, space);
      }
    } catch (caught) {
      const isTooLoose = caught instanceof AirlockError && /^\w+_severity/.test(caught.message);
      error = isTooLoose ? new Failure(() => t("rules.tooLoose")) : (caught as Error);
    }
    busy = false;
  }
</script>

<!-- The browser's own complaints would be in its language, and not in the chosen one. -->
<form class="panel divided" aria-label={t("rules.form")} novalidate onsubmit={save}>
  <div class="padded stack tight">
    <h2><Message key="rules.title" values={{ group: space }} /></h2>
    {#if !isKnown}<p class="warning tinted" data-tone="warn" role="alert">{t("rules.unknownGroup")}</p>{/if}
    <p class="muted">{t("rules.hint")}</p>
  </div>
  <div class="padded stack tight">
    <label class="row"><input type="checkbox" bind:checked={draft.holdAll} />{t("rules.holdAll")}</label>
    <label class="row">
      <input type="checkbox" bind:checked={draft.holdQrCodes} />{t("rules.holdQrCodes")}
    </label>
  </div>
  <div class="padded stack tight">
    <h3>{t("rules.flagged")}</h3>
    <div class="thresholds">
      <span></span>
      {#each COLUMNS as { key, title } (key)}<span class="muted">{t(title)}</span>{/each}
      {#each Object.keys(draft.review) as category (category)}
        <span>{titleOf(category)}</span>
        {#each COLUMNS as { key, title } (key)}
          {const isCovered = $derived(category !== "" && draft[key][""] !== null)}
          <select
            aria-label={t("rules.threshold", { action: t(title), category: titleOf(category) })}
            disabled={isCovered}
            bind:value={
              () => (isCovered ? null : draft[key][category]),
              (level) => (draft[key][category] = level ?? null)
            }
          >
            <option value={null}>{t(isCovered ? "rules.asAbove" : "rules.asTheSite")}</option>
            {#each levelsFor(category, draft[key][category], limits.thresholds?.[key]) as level (level)}
              <option value={level}>{levelName(level)}</option>
            {/each}
          </select>
        {/each}
      {/each}
    </div>
  </div>
  <div class="padded stack">
    <h3>{t("rules.kinds")}</h3>
    <div class="row wrap kinds">
      {#each offeredKinds as kind (kind)}
        <label class="row">
          <input
            type="checkbox"
            bind:checked={() => draft.kinds.includes(kind), (isTaken) => take(kind, isTaken)}
          />{kindName(kind)}
        </label>
      {/each}
    </div>
    {#if takesNothing}<p class="warning tinted" data-tone="warn" role="alert">{t("rules.noKinds")}</p>{/if}
    <label class="stack tight">
      {t("rules.size", { most: megabytesOf(limits.max_upload_bytes) })}
      <input
        class="size"
        type="number"
        min="0"
        max={megabytesOf(limits.max_upload_bytes)}
        step="any"
        placeholder={t("rules.asTheSite")}
        bind:this={sizeField}
        bind:value={draft.megabytes}
      />
    </label>
  </div>
  <label class="padded stack tight">
    <h3>{t("words.field")}</h3>
    <span class="muted">{t("rules.wordsHint")}</span>
    <textarea rows="4" readonly={busy} bind:value={draft.words}></textarea>
  </label>
  <SaveBar verb={t("rules.save")} {busy} {isChanged} {error} ondiscard={() => show(latest)} />
</form>

<style>
  form {
    max-width: 44rem;
  }
  .thresholds {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 1fr));
    align-items: center;
    gap: 0.4rem 0.75rem;
  }
  select {
    max-width: 100%;
    text-overflow: ellipsis;
  }
  select:disabled {
    opacity: 0.55;
  }
  .kinds {
    gap: 0.5rem 1.25rem;
  }
  .size {
    max-width: 12rem;
  }
  .warning {
    padding: 0.5rem 1rem;
    border-radius: var(--radius);
    font-size: 0.93rem;
  }
  @media (max-width: 30rem) {
    .thresholds {
      grid-template-columns: repeat(2, minmax(0, 1fr));
    }
    .thresholds > :nth-child(3n + 1) {
      grid-column: span 2;
    }
  }
</style>
