<!-- @component One of the user's uploads that is not simply in the feed, with what they can do about it. -->
<script lang="ts">
  import FileIcon from "@lucide/svelte/icons/file";
  import Pause from "@lucide/svelte/icons/pause";
  import Play from "@lucide/svelte/icons/play";
  import Trash from "@lucide/svelte/icons/trash";
  import X from "@lucide/svelte/icons/x";
  import type { OutboxItem, Upload } from "airlock-client";
  import type { Component } from "svelte";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import { attempt, say } from "../lib/toasts.svelte";
  import { sentenceCase } from "../lib/words";
  import Badge from "../ui/Badge.svelte";
  import type { Action } from "./FileAction.svelte";
  import { readHere, readWhenSeen } from "./notices";
  import { detailOf, labelOf } from "./stages";

  const SENT_HERE = ["queued", "sending", "retrying", "offline"];
  const UNFINISHED = [...SENT_HERE, "paused", "elsewhere", "interrupted"];

  interface Props {
    item: OutboxItem;
    isElsewhere?: boolean;
    onopen: (upload: Upload) => void;
    onask: (action: Action, upload: Upload) => void;
  }
  const { item, isElsewhere, onopen, onask }: Props = $props();
  const { airlock, account, user } = getSession();
  const { outbox } = airlock;
  const { stage, upload, task, error } = $derived(item);
  const label = $derived(labelOf(item));
  const isRefused = $derived(stage === "review" || stage === "rejected" || (stage === "failed" && !error));
  const isInOwnGroup = $derived(user.spaces.includes(item.space ?? ""));

  async function dismiss(dismissed: OutboxItem) {
    readHere.delete(dismissed.upload?.id ?? "");
    outbox.dismiss(dismissed);
    await outbox.markRead(dismissed);
  }

  const cancel = (cancelled: OutboxItem) =>
    attempt(async () => (await outbox.cancel(cancelled)) && !cancelled.error && say(t("row.cancelled")));
</script>

{#snippet iconButton(title: string, Icon: Component, onclick: () => unknown)}
  <button class="icon" aria-label={title} {title} {onclick}><Icon /></button>
{/snippet}

<li class="row" data-tone={label.tone} {@attach readWhenSeen(outbox, item)}>
  <span class="symbol tinted"><FileIcon /></span>
  <div class="grow">
    <div class="row title" aria-live="polite" aria-atomic="true">
      <bdi class="name" title={item.name}>{item.name}</bdi><Badge {...label} />
    </div>
    <p class="muted">
      {#if isElsewhere && item.space}<b><bdi>{sentenceCase(item.space)}</bdi></b> ·{/if}
      {detailOf(item)}
    </p>
    {#if UNFINISHED.includes(stage) && (task || item.bytes > 0)}
      <progress max={item.size} value={item.bytes} aria-label={t("row.progress")}></progress>
    {/if}
  </div>
  <div class="row actions">
    {#if task && (SENT_HERE.includes(stage) || stage === "paused")}
      {const paused = $derived(stage === "paused")}
      {@render iconButton(paused ? t("row.resume") : t("row.pause"), paused ? Play : Pause, () =>
        paused ? task.resume() : task.pause(),
      )}
    {:else if stage === "failed" && error?.transient}
      <button onclick={() => outbox.retry(item)}>{t("common.tryAgain")}</button>
    {:else if stage === "rejected" && upload?.can_appeal && !$account.value?.suspension}
      <button onclick={() => onask("appeal", upload)}>{t("appeal.verb")}</button>
    {:else if stage === "approved" && upload && isInOwnGroup && !item.cancelTooLate}
      <button onclick={() => onopen(upload)}>{t("common.view")}</button>
    {/if}

    {#if upload && !isElsewhere && (isRefused || item.cancelTooLate)}
      {@render iconButton(t("common.delete"), Trash, () => onask("delete", upload))}
    {/if}
    {#if isElsewhere || stage === "approved" || stage === "cancelled"}
      {@render iconButton(t("common.dismiss"), X, () => dismiss(item))}
    {:else if !isRefused && stage !== "cancelling"}
      {@render iconButton(error ? t("common.dismiss") : t("common.cancel"), X, () => cancel(item))}
    {/if}
  </div>
</li>

<style>
  li {
    gap: 0.85rem;
    padding: 0.7rem 0.75rem 0.7rem 1rem;
  }
  .symbol {
    display: grid;
    flex: none;
    padding: 0.65rem;
    border-radius: 10px;
  }
  b {
    font-weight: 600;
  }
  progress {
    margin-top: 0.3rem;
  }
  .actions {
    flex: none;
    gap: 0.25rem;
  }
  @media (max-width: 30rem) {
    .symbol {
      display: none;
    }
    .title {
      flex-wrap: wrap;
      row-gap: 0.1rem;
    }
  }
</style>
