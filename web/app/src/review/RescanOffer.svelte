<!-- @component Says what newly saved words or rules would do to stored files, and applies them on request. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Problem from "../ui/Problem.svelte";
  import FileRows from "./FileRows.svelte";
  import JobProgress from "./JobProgress.svelte";
  import type { Rescan } from "./rescans.svelte";

  const { rescan, onopen }: { rescan: Rescan; onopen: (upload: Upload) => void } = $props();
  const { airlock } = getSession();
  const { watch, isDryRun, total } = $derived(rescan);
  const job = $derived($watch?.value);
  const counts = $derived({ seen: job?.seen ?? 0, count: job?.changed ?? 0 });
  const isOver = $derived(job?.status === "completed");
  let showsSample = $state(false);

  /** As it appears, and again as it grows. */
  function bringIntoView(section: HTMLElement) {
    void isOver;
    section.scrollIntoView({ block: "nearest" });
  }
</script>

<section class="panel padded stack" aria-label={t("rescan.title")} {@attach bringIntoView}>
  <h2>{t("rescan.title")}</h2>
  {#if rescan.error}
    <Problem error={rescan.error} onretry={() => rescan.start()} />
  {:else if $watch?.error}
    <Problem error={$watch.error} onretry={() => watch?.refresh()} />
  {:else if !job || !isOver}
    <JobProgress
      text={t(isDryRun ? "rescan.counting" : "rescan.running", counts)}
      seen={counts.seen}
      {total}
    />
  {:else}
    <p role="status">{t(isDryRun ? "rescan.wouldChange" : "rescan.changed", counts)}</p>
    {#if isDryRun && job.changed > 0}<p class="muted">{t("rescan.hint")}</p>{/if}
    <div class="row wrap">
      {#if isDryRun && job.changed > 0}
        <button class="primary" onclick={() => rescan.apply()}>{t("rescan.apply")}</button>
      {/if}
      {#if job.sample.length > 0}
        <button aria-expanded={showsSample} onclick={() => (showsSample = !showsSample)}>
          {#if showsSample}{t("rescan.hideSample")}{:else if job.sample.length < job.changed}{t(
              "rescan.showSome",
              { count: job.sample.length },
            )}{:else}{t("rescan.showAll")}{/if}
        </button>
      {/if}
      <button onclick={() => rescan.close()}>{t("common.close")}</button>
    </div>
    {#if showsSample}
      {#await airlock.getMany(job.sample)}
        <p class="muted">{t("common.loading")}</p>
      {:then files}
        <FileRows label={t("rescan.sample")} {files} {onopen} />
      {:catch error}
        <Problem {error} />
      {/await}
    {/if}
  {/if}
</section>

<style>
  section {
    --gap: 0.75rem;
    max-width: 44rem;
    /* Clear of the toast that says "Saved". */
    scroll-margin-bottom: 9rem;
  }
</style>
