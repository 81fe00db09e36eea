<script lang="ts">
  import { t } from "../lib/i18n";
  import Badge from "../ui/Badge.svelte";
  import Time from "../ui/Time.svelte";
  import { priorityOf } from "./order";
  import { summaryOf, titleOf } from "./wording";
  import type { Worklist } from "./worklist.svelte";

  // As for content of the highest severity.
  const HIGH_PRIORITY = 6;

  const { list }: { list: Worklist } = $props();
  const label = $derived(list.filter.status ? t("tab.rejected") : t("tab.waiting"));
  const hasMore = $derived(list.state.value?.hasMore);
</script>

<div class="stack tight">
  <div class="row">
    <h2 class="grow">
      {t(list.filter.status ? "list.rejectedCount" : "list.waitingCount", { count: list.total })}
    </h2>
    <p class="muted keyboard-only"><kbd>J</kbd> {t("list.next")} <kbd>K</kbd> {t("list.previous")}</p>
  </div>
  {#if list.items.length > 0}
    <ul class="panel divided" aria-label={label}>
      {#each list.items as upload (upload.id)}
        {const current = $derived(upload.id === list.current?.upload.id)}
        {const priority = $derived(priorityOf(upload))}
        <li>
          <button
            aria-current={current}
            onclick={() => list.choose(upload)}
            {@attach (button) => void (current && button.scrollIntoView({ block: "nearest" }))}
          >
            <span class="row">
              <bdi class="name grow">{titleOf(upload)}</bdi>
              {#if priority > 0}<Badge
                  text={t("list.priority", { priority })}
                  tone={priority >= HIGH_PRIORITY ? "bad" : "plain"}
                />{/if}
            </span>
            <span class="row muted">
              <span class="name grow">{summaryOf(upload)}</span>
              <Time at={upload.review?.since ?? upload.updated_at} />
            </span>
          </button>
        </li>
      {/each}
    </ul>
  {/if}
  {#if hasMore}<button onclick={() => list.watch.more()}>{t("common.showMore")}</button>{/if}
</div>

<style>
  ul {
    max-height: 50vh;
    overflow-y: auto;
  }
  li button {
    display: block;
    width: 100%;
    padding: 0.65rem 1rem;
    border: 0;
    border-radius: 0;
    outline-offset: -3px;
    text-align: left;
  }
  li [aria-current="true"] {
    background: color-mix(in srgb, var(--accent) 10%, var(--surface));
    box-shadow: inset 3px 0 var(--accent);
  }
  .muted .name {
    font-weight: 400;
  }
  @media (max-width: 52rem) {
    ul {
      max-height: 10.5rem;
    }
  }
</style>
