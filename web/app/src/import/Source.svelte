<!-- @component A document's text, with its addresses marked. Embedded data is left out, except from a copy. -->
<script lang="ts">
  import { sentences, t } from "../lib/i18n";
  import { attempt, say } from "../lib/toasts.svelte";
  import type { Tone } from "../lib/words";
  import { withoutData } from "./wording";

  const LONGEST_SHOWN = 200_000;

  interface Props {
    title: string;
    text?: string;
    marks: (readonly [address: string, tone: Tone])[];
    canCopy?: boolean;
  }
  const { title, text, marks, canCopy = false }: Props = $props();
  const tones = $derived(new Map(marks));
  // Each read of the document brings the same text again, which then need not be searched again.
  const whole = $derived(text ?? "");
  const readable = $derived(withoutData(whole));
  /** Cut at whatever can end an address, so that `a.png` is not marked inside `a.png.bak`. */
  const pieces = $derived(readable.slice(0, LONGEST_SHOWN).split(/([\s()<>"'#]+)/));
  const runs = $derived.by(() => {
    const runs = [""];
    for (const piece of pieces) {
      if (tones.has(piece)) runs.push(piece, "");
      else runs[runs.length - 1] += piece;
    }
    return runs;
  });

  const copy = () =>
    attempt(() => navigator.clipboard.writeText(text ?? "").then(() => say(t("source.copied"))));
</script>

<section class="panel divided" aria-label={title}>
  <div class="row">
    <h2 class="grow">{title}</h2>
    {#if canCopy}<button class="primary" disabled={text === undefined} onclick={copy}>
        {t("source.copy")}
      </button>{/if}
  </div>
  {#if text === undefined}
    <p class="padded muted">{t("source.waiting")}</p>
  {:else}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (It scrolls, so the keyboard must reach it.) -->
    <pre class="padded" tabindex="0">{#each runs as run, index (index)}{#if index % 2}<mark
            class="tinted"
            data-tone={tones.get(run)}>{run}</mark
          >{:else}{run}{/if}{/each}</pre>
    {#if readable.length > LONGEST_SHOWN}
      <p class="padded muted">{sentences(t("source.cutShort"), canCopy && t("source.copyTakesAll"))}</p>
    {/if}
  {/if}
</section>

<style>
  .row {
    min-height: 3.35rem;
    padding: 0.5rem 0.5rem 0.5rem 1rem;
  }
  pre {
    max-height: min(20rem, 35vh);
    overflow-y: auto;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  mark {
    border-radius: 3px;
  }
</style>
