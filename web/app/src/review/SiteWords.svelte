<!-- @component Edits the words that hold a file anywhere on the site. -->
<script lang="ts" module>
  export const WORDS_FORM = "words";
</script>

<script lang="ts">
  import type { Upload, Words } from "airlock-client";
  import { onMount } from "svelte";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import { say } from "../lib/toasts.svelte";
  import Problem from "../ui/Problem.svelte";
  import { mergeWords, problemInWords, saveMerging, wordsIn } from "./merging";
  import RescanOffer from "./RescanOffer.svelte";
  import { offerRescan, rescans } from "./rescans.svelte";
  import SaveBar from "./SaveBar.svelte";

  const MOST_WORDS = 20_000;

  const { onopen }: { onopen: (upload: Upload) => void } = $props();
  const session = getSession();
  const { airlock, unsaved } = session;
  const kept = unsaved.get<{ base: Words; text: string }>(WORDS_FORM);
  let base = $state.raw(kept?.base);
  let text = $state(kept?.text ?? "");
  const rescan = $derived(rescans.get(undefined));
  let busy = $state(false);
  let error = $state<Error>();
  const words = $derived(wordsIn(text, base?.words ?? []));

  const isChanged = $derived(!!base && text !== base.words.join("\n"));
  $effect(() => unsaved.set(WORDS_FORM, isChanged ? { base, text } : undefined));

  function show(read: Words, edited = read.words) {
    [base, text, error] = [read, edited.join("\n"), undefined];
  }

  const load = () => airlock.words().then(show, (caught: Error) => (error = caught));
  onMount(() => void (kept || load()));

  /** The form may leave the screen before the list has been read again. */
  function discard() {
    if (base) show(base);
    unsaved.set(WORDS_FORM);
    void load();
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    error = problemInWords(words, MOST_WORDS);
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
      // The form may have left the screen meanwhile.
      unsaved.set(WORDS_FORM);
      say(t(wasMerged ? "form.savedWithColleague" : "words.saved"));
      offerRescan(session);
    } catch (caught) {
      error = caught as Error;
    }
    busy = false;
  }
</script>

{#if base}
  <form class="panel divided" aria-label={t("words.title")} onsubmit={save}>
    <div class="padded">
      <h2>{t("words.title")}</h2>
      <p class="muted">
        {t("words.hint")}
      </p>
    </div>
    <label class="padded stack tight">
      <h3>{t("words.field")}</h3>
      <span class="muted">
        {t("words.fieldHint")}
      </span>
      <textarea rows="10" spellcheck="false" readonly={busy} bind:value={text}></textarea>
    </label>
    <SaveBar verb={t("words.save")} {busy} {isChanged} {error} ondiscard={discard}>
      <span class="muted">{t("words.count", { count: words.length })}</span>
    </SaveBar>
  </form>
  {#if rescan}{#key rescan}<RescanOffer {rescan} {onopen} />{/key}{/if}
{:else if error}
  <Problem {error} onretry={load} />
{:else}
  <p class="muted">{t("common.loading")}</p>
{/if}

<style>
  form {
    max-width: 44rem;
  }
</style>
