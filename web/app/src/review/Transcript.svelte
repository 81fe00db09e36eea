<script lang="ts">
  import { t } from "../lib/i18n";
  import Marked from "./Marked.svelte";
  import Scrollable from "./Scrollable.svelte";
  import { viewName } from "./view-names";
  import type { Slide } from "./views";

  const { parts, shown }: { parts: Slide[]; shown: boolean } = $props();

  /** `scrollIntoView` would move the page as well. */
  function scrollToDeciding(list: HTMLElement) {
    if (list.querySelector("mark")) return;
    list.parentElement?.scrollTo(0, list.querySelector<HTMLElement>(".deciding")?.offsetTop ?? 0);
  }
</script>

<div>
  {#if shown}
    <Scrollable label={t("evidence.transcript")} focused --max-height="10rem">
      <ol class="stack tight" {@attach scrollToDeciding}>
        {#each parts as { name, views, deciding } (views)}
          <li class={{ deciding }}>
            <p class="muted">
              {deciding ? t("evidence.decidingSpeech", { view: viewName(name) }) : viewName(name)}
            </p>
            {#each views as view (view)}<p dir="auto"><Marked {view} /></p>{/each}
          </li>
        {/each}
      </ol>
    </Scrollable>
  {:else}
    <p class="muted padded">{t("evidence.transcriptHidden")}</p>
  {/if}
</div>

<style>
  ol {
    position: relative;
  }
  .deciding {
    padding-left: 0.7rem;
    border-left: 3px solid var(--warn);
  }
</style>
