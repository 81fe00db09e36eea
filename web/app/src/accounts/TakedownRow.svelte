<!-- @component One takedown, and how far it or its undo has come. -->
<script lang="ts">
  import type { Takedown } from "airlock-client";
  import { untrack } from "svelte";
  import { t } from "../lib/i18n";
  import { reasonName } from "../lib/reasons";
  import { getSession } from "../lib/session.svelte";
  import JobProgress from "../review/JobProgress.svelte";
  import Badge from "../ui/Badge.svelte";
  import Message from "../ui/Message.svelte";
  import Problem from "../ui/Problem.svelte";
  import Time from "../ui/Time.svelte";

  interface Props {
    takedown: Takedown;
    total?: number;
    onchange: () => unknown;
    onundo: () => void;
  }
  const { takedown, total, onchange, onundo }: Props = $props();
  const session = getSession();
  const { id, space, reason, message, by, created_at, undone: isUndone, undo_job } = $derived(takedown);
  // A group's moderator can read only the jobs that they began.
  const mayRead = $derived(session.actsForSite || by === session.user.id);
  const jobId = $derived(isUndone ? undo_job : mayRead ? id : undefined);
  const watch = $derived(jobId ? session.airlock.watchJob(jobId) : undefined);
  const job = $derived($watch?.value);
  const isRunning = $derived(job?.status === "running");
  const counts = $derived({ count: job?.changed ?? 0 });

  // A repeated takedown runs again under the same id.
  $effect(() => {
    void takedown;
    untrack(() => job && watch?.refresh());
  });

  const progress = $derived(job && `${job.status} ${job.changed}`);
  $effect(() => void (progress && untrack(onchange)));
</script>

<li class="stack tight padded">
  <div class="row">
    <div class="grow">
      <p>
        <b>{reasonName(reason)}</b> ·
        {#if space}<bdi>{space}</bdi>{:else}{t("account.wholeSite")}{/if}
        {#if job && !isRunning && !isUndone}· {t("takedowns.done", counts)}{/if}
      </p>
      <p class="muted"><bdi>{session.nameOf(by)}</bdi> · <Time at={created_at} /></p>
      {#if message}<p class="muted"><Message key="history.message" values={{ message }} /></p>{/if}
    </div>
    {#if !isUndone}
      <button onclick={onundo}>{t("decision.undo")}</button>
    {:else if !isRunning && !$watch?.loading}
      <Badge text={t("takedowns.undone")} tone="plain" />
    {/if}
  </div>
  <!-- A job's receipt may end before its takedown does. -->
  {#if $watch?.error && $watch.error.code !== "not_found"}
    <Problem error={$watch.error} onretry={() => watch?.refresh()} />
  {:else if isRunning}
    <JobProgress
      text={t(isUndone ? "takedowns.undoing" : "takedowns.running", counts)}
      seen={job?.seen}
      {total}
    />
  {/if}
</li>

<style>
  b {
    font-weight: 600;
  }
</style>
