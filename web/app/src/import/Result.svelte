<script lang="ts">
  import type { ImportedDocument } from "airlock-client";
  import { count, statusLabel } from "../lib/words";
  import Badge from "../ui/Badge.svelte";
  import LinkRow from "./LinkRow.svelte";
  import Rows from "./Rows.svelte";
  import Source from "./Source.svelte";
  import { audienceName, audienceOf, skipText, troublesFirst } from "./wording";

  interface Props {
    imported: ImportedDocument;
    /** The text as it was sent, if this tab still has it. */
    before?: string;
    onretry: () => void;
  }
  const { imported, before, onretry }: Props = $props();
  const { counts, links, skipped, warnings } = $derived(imported);
  const completed = $derived(imported.status === "completed");
  const failures = $derived(links.filter(({ status }) => status === "failed").length);
  const heading = $derived.by(() => {
    if (!completed) return `Importing: ${counts.total - counts.pending} of ${counts.total} done`;
    return counts.total > 0 ? `Finished ${count(counts.total, "link")}` : "No links were imported";
  });
</script>

<section class="panel padded stack tight">
  <div class="row wrap" role="status">
    <h2 class="grow">{heading}</h2>
    {#each ["approved", "review", "rejected", "failed"] as const as status (status)}
      {const { text, tone } = $derived(statusLabel(status))}
      {#if counts[status] > 0}<Badge text="{counts[status]} {text.toLowerCase()}" {tone} />{/if}
    {/each}
    {#if skipped.length > 0}<Badge text="{skipped.length} skipped" tone="warn" />{/if}
    {#if warnings.length > 0}<Badge text={count(warnings.length, "warning")} tone="warn" />{/if}
  </div>
  {#if !completed}
    <progress max={counts.total} value={counts.total - counts.pending} aria-label="Links done"></progress>
  {/if}
  <div class="row wrap">
    <p class="muted grow">Who may open the files: {audienceName(audienceOf(imported))}</p>
    {#if failures > 0}<button onclick={onretry}>Retry {count(failures, "failed link")}</button>{/if}
  </div>
</section>

<Source
  title="After"
  text={completed ? imported.markdown : undefined}
  marks={[
    ...links.map(({ preview_url, status }) => [preview_url, statusLabel(status).tone] as const),
    ...skipped.map(({ source }) => [source, "warn"] as const),
  ]}
  canCopy
/>

<Rows title="Warnings" items={warnings}>
  {#snippet row({ line, message })}
    <p class="muted"><b>Line {line}.</b> {message}</p>
  {/snippet}
</Rows>

<Rows title="Skipped" items={skipped}>
  {#snippet row(each)}
    <code class="name" title={each.source}><bdi>{each.source}</bdi></code>
    <p class="muted"><b>Line {each.line}.</b> {skipText(each)}</p>
  {/snippet}
</Rows>

<Rows title="Links" items={troublesFirst(links)} keyOf={({ upload_id }) => upload_id}>
  {#snippet row(link)}<LinkRow {link} isPublic={imported.visibility === "public"} />{/snippet}
</Rows>

{#if before !== undefined}
  <Source title="Before" text={before} marks={links.map(({ source }) => [source, "plain"] as const)} />
{/if}

<style>
  .grow {
    flex-basis: 10rem;
  }
  b {
    font-weight: 600;
  }
</style>
