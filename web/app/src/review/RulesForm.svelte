<script lang="ts">
  import type { Policy } from "airlock-client";
  import { untrack } from "svelte";
  import { getSession } from "../lib/session.svelte";
  import { say } from "../lib/toasts.svelte";
  import { CATEGORIES, KINDS, sentenceCase } from "../lib/words";
  import Problem from "../ui/Problem.svelte";
  import { saveMerging } from "./merging";
  import { draftOf, mergeRules, policyOf } from "./rules";

  const LEVELS: Record<number, string> = { 2: "Low (2) or worse", 4: "Medium (4) or worse", 6: "High (6)" };
  const COLUMNS = [
    { key: "review", title: "Hold" },
    { key: "reject", title: "Reject" },
  ] as const;

  const { space, policy }: { space: string; policy: Policy } = $props();
  const { airlock } = getSession();
  let base = untrack(() => policy);
  let draft = $state(draftOf(base));
  let busy = $state(false);
  let error = $state<Error>();

  /** The usual levels, and any other that the API has been given. */
  const levelsWith = (chosen?: number | null) => new Set([2, 4, 6, chosen ?? 2]);
  const titleOf = (category: string) =>
    category ? (CATEGORIES[category] ?? sentenceCase(category)) : "Every category";

  async function takeInColleaguesChanges(): Promise<boolean> {
    const theirs = await airlock.policy(space);
    const merged = mergeRules(base, draft, theirs);
    [base, draft] = [theirs, merged.draft];
    if (merged.clashes.length > 0)
      error = new Error(
        `A colleague has just changed ${merged.clashes.join(" and ")} too, so nothing is saved yet. ` +
          "The form now has their choice and your other changes. Check it, and save again.",
      );
    return !error;
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    [busy, error] = [true, undefined];
    try {
      const saved = await saveMerging(
        () => airlock.setPolicy(space, policyOf(draft, base)),
        takeInColleaguesChanges,
      );
      if (saved) {
        [base, draft] = [saved, draftOf(saved)];
        say("Saved. The rules apply to files that come from now on.");
      }
    } catch (caught) {
      error = caught as Error;
    }
    busy = false;
  }
</script>

<form class="panel divided" aria-label="Rules" onsubmit={save}>
  <div class="padded">
    <h2>Rules for <bdi>{sentenceCase(space)}</bdi></h2>
    <p class="muted">
      They add to the site’s rules, and can only be stricter. Files that are in the group already stay.
    </p>
  </div>
  <div class="padded stack tight">
    <label class="row">
      <input type="checkbox" bind:checked={draft.holdAll} />Hold every file for a moderator
    </label>
    <label class="row">
      <input type="checkbox" bind:checked={draft.holdQrCodes} />Hold every file that shows a QR code
    </label>
  </div>
  <div class="padded stack tight">
    <h3>Flagged content</h3>
    <div class="thresholds">
      <span></span>
      {#each COLUMNS as { key, title } (key)}<span class="muted">{title}</span>{/each}
      {#each Object.keys(draft.review) as category (category)}
        <span>{titleOf(category)}</span>
        {#each COLUMNS as { key, title } (key)}
          <select
            aria-label="{title}: {titleOf(category)}"
            disabled={category !== "" && draft[key][""] !== null}
            bind:value={draft[key][category]}
          >
            <option value={null}>{category && draft[key][""] !== null ? "As above" : "As the site"}</option>
            {#each levelsWith(draft[key][category]) as level (level)}
              <option value={level}>{LEVELS[level] ?? `${level} or worse`}</option>
            {/each}
          </select>
        {/each}
      {/each}
    </div>
  </div>
  <div class="padded stack">
    <h3>Files that the group takes</h3>
    <div class="row wrap kinds">
      {#each Object.entries(KINDS) as [kind, title] (kind)}
        <label class="row"><input type="checkbox" value={kind} bind:group={draft.kinds} />{title}</label>
      {/each}
    </div>
    <label class="stack tight size">
      Largest file, in MB
      <input type="number" min="0.001" step="any" placeholder="As the site" bind:value={draft.megabytes} />
    </label>
  </div>
  <label class="padded stack tight">
    <h3>Words that hold a file</h3>
    <span class="muted">
      One on each line. They are looked for in a file’s name, text, pictures and speech.
    </span>
    <textarea rows="4" bind:value={draft.words}></textarea>
  </label>
  <div class="padded stack">
    {#if error}<Problem {error} />{/if}
    <div><button class="primary" disabled={busy}>Save the rules</button></div>
  </div>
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
</style>
