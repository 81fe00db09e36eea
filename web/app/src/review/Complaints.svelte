<!-- @component A file's open appeal and reports. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { t } from "../lib/i18n";
  import { reasonName } from "../lib/reasons";
  import Badge from "../ui/Badge.svelte";
  import Scrollable from "./Scrollable.svelte";

  const { review }: { review: NonNullable<Upload["review"]> } = $props();
  const { appeal, reports, report_count } = $derived(review);
</script>

{#if appeal || reports.length > 0}
  <div>
    <Scrollable label={t("complaints.label")} --max-height="12rem">
      <ul class="stack tight">
        {#if appeal}<li><b>{t("complaints.appeal")}</b> <bdi>{appeal.message}</bdi></li>{/if}
        {#if report_count > reports.length}
          <li class="muted">{t("complaints.some", { shown: reports.length, total: report_count })}</li>
        {/if}
        {#each reports as { reason, category }, index (index)}<li>
            <b>{t("complaints.report")}</b>
            {#if category}<Badge text={reasonName(category)} tone="warn" />{/if}
            <bdi>{reason}</bdi>
          </li>{/each}
      </ul>
    </Scrollable>
  </div>
{/if}

<style>
  bdi {
    white-space: pre-wrap;
  }
  b {
    margin-right: 0.4rem;
    color: var(--warn);
    font-weight: 600;
  }
</style>
