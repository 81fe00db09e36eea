<script lang="ts">
  import type { ImportedDocument } from "airlock-client";
  import { byCode, t } from "../lib/i18n";
  import { statusLabel } from "../lib/words";
  import Badge from "../ui/Badge.svelte";
  import LinkRow from "./LinkRow.svelte";
  import Rows from "./Rows.svelte";
  import Source from "./Source.svelte";
  import { audienceName, audienceOf, skipText, troublesFirst } from "./wording";

  const BADGES = [
    ["approved", "result.approved"],
    ["review", "result.review"],
    ["rejected", "result.rejected"],
    ["failed", "result.failed"],
  ] as const;

  interface Props {
    imported: ImportedDocument;
    /** The text as it was sent, if this tab still has it. */
    before?: string;
    /** The files of its folder that were not sent, if this tab imported it. */
    unsent: string[];
    onretry: () => void;
  }
  const { imported, before, unsent, onretry }: Props = $props();
  const { counts, links, skipped, warnings } = $derived(imported);
  const completed = $derived(imported.status === "completed");
  const failures = $derived(links.filter(({ status }) => status === "failed").length);
  const delays = $derived(new Set(links.flatMap(({ delayed }) => delayed ?? [])));
  const heading = $derived.by(() => {
    if (!completed)
      return t("result.importing", { done: counts.total - counts.pending, total: counts.total });
    return counts.total > 0 ? t("result.finished", { count: counts.total }) : t("result.noLinks");
  });
</script>

<section class="panel padded stack tight">
  <div class="row wrap" role="status">
    <h2 class="grow">{heading}</h2>
    {#each BADGES as [status, key] (status)}
      {#if counts[status] > 0}<Badge
          text={t(key, { count: counts[status] })}
          tone={statusLabel(status).tone}
        />{/if}
    {/each}
    {#if skipped.length > 0}<Badge
        text={t("result.skippedCount", { count: skipped.length })}
        tone="warn"
      />{/if}
    {#if unsent.length > 0}<Badge text={t("result.unsentCount", { count: unsent.length })} tone="warn" />{/if}
    {#if warnings.length > 0}<Badge
        text={t("result.warningCount", { count: warnings.length })}
        tone="warn"
      />{/if}
  </div>
  {#if !completed}
    <progress max={counts.total} value={counts.total - counts.pending} aria-label={t("result.progress")}
    ></progress>
    {#each delays as delay (delay)}
      <p class="muted" role="status">{byCode("delay", delay) ?? t("stage.delayed")}</p>
    {/each}
  {/if}
  <div class="row wrap">
    <p class="muted grow">{t("result.audience", { audience: audienceName(audienceOf(imported)) })}</p>
    {#if failures > 0}<button onclick={onretry}>{t("result.retry", { count: failures })}</button>{/if}
  </div>
</section>

<Source
  title={t("result.after")}
  text={completed ? imported.markdown : undefined}
  marks={[
    ...links.map(({ preview_url, status }) => [preview_url, statusLabel(status).tone] as const),
    ...skipped.map(({ source }) => [source, "warn"] as const),
  ]}
  canCopy
/>

<Rows title={t("result.warnings")} items={warnings}>
  {#snippet row({ line, code, message })}
    <p class="muted">
      <b>{t("result.line", { line: String(line) })}</b>
      {byCode("warning", code) ?? message}
    </p>
  {/snippet}
</Rows>

<Rows title={t("result.skipped")} items={skipped}>
  {#snippet row(each)}
    <code class="name" title={each.source}><bdi>{each.source}</bdi></code>
    <p class="muted"><b>{t("result.line", { line: String(each.line) })}</b> {skipText(each)}</p>
  {/snippet}
</Rows>

<Rows title={t("result.unsent")} items={unsent}>
  {#snippet row(path)}
    <code class="name" title={path}><bdi>{path}</bdi></code>
    <p class="muted">{t("result.unsentReason")}</p>
  {/snippet}
</Rows>

<Rows title={t("result.links")} items={troublesFirst(links)} keyOf={({ upload_id }) => upload_id}>
  {#snippet row(link)}<LinkRow {link} isPublic={imported.visibility === "public"} />{/snippet}
</Rows>

{#if before !== undefined}
  <Source
    title={t("result.before")}
    text={before}
    marks={links.map(({ source }) => [source, "plain"] as const)}
  />
{/if}

<style>
  .grow {
    flex-basis: 10rem;
  }
  b {
    font-weight: 600;
  }
</style>
