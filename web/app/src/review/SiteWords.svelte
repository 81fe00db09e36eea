<!-- @component Edits the words that hold a file anywhere on the site. -->
<script lang="ts">
  import type { Words } from "airlock-client";
  import { onMount } from "svelte";
  import { getSession } from "../lib/session.svelte";
  import { say } from "../lib/toasts.svelte";
  import { count } from "../lib/words";
  import Problem from "../ui/Problem.svelte";
  import { mergeWords, saveMerging, wordsIn } from "./merging";

  const LONGEST_WORD = 100;

  const { airlock } = getSession();
  let base = $state.raw<Words>();
  let text = $state("");
  let busy = $state(false);
  let error = $state<Error>();
  const words = $derived(wordsIn(text, base?.words ?? []));

  function show(read: Words, edited = read.words) {
    [base, text, error] = [read, edited.join("\n"), undefined];
  }

  const load = () => airlock.words().then(show, (caught: Error) => (error = caught));
  onMount(load);

  async function save(event: SubmitEvent) {
    event.preventDefault();
    const tooLong = words.find((word) => [...word].length > LONGEST_WORD);
    error = tooLong ? new Error(`A line may have ${LONGEST_WORD} characters: ${tooLong}`) : undefined;
    if (error) return;
    busy = true;
    let wasMerged = false;
    try {
      const saved = await saveMerging(
        () => airlock.setWords({ words, version: base?.version }),
        async () => {
          const theirs = await airlock.words();
          show(theirs, mergeWords({ base: base?.words ?? [], mine: words, theirs: theirs.words }));
          return (wasMerged = true);
        },
      );
      if (saved) show(saved);
      say(wasMerged ? "Saved, together with a colleague’s changes." : "Saved. The words apply from now on.");
    } catch (caught) {
      error = caught as Error;
    }
    busy = false;
  }
</script>

{#if base}
  <form class="panel divided" aria-label="The site’s words" onsubmit={save}>
    <div class="padded">
      <h2>The site’s words</h2>
      <p class="muted">
        A file waits for a moderator if one of these is in its name, its text, its pictures or its speech. Any
        words in the setting BLOCKED_WORDS apply too.
      </p>
    </div>
    <label class="padded stack tight">
      <h3>Words that hold a file</h3>
      <span class="muted">
        One on each line. Capitals, traditional forms, look-alike letters and s p a c i n g need no lines of
        their own.
      </span>
      <textarea rows="10" spellcheck="false" readonly={busy} bind:value={text}></textarea>
    </label>
    <div class="padded stack">
      {#if error}<Problem {error} />{/if}
      <div class="row">
        <button class="primary" disabled={busy}>Save the words</button>
        <span class="muted">{count(words.length, "word")}</span>
      </div>
    </div>
  </form>
{:else if error}
  <Problem {error} onretry={load} />
{:else}
  <p class="muted">Loading…</p>
{/if}

<style>
  form {
    max-width: 44rem;
  }
</style>
