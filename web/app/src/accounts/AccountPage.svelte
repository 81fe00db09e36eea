<!-- @component All that is known of one user, on the site or in one group, and what may be done about them. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { onMount, untrack } from "svelte";
  import { formatBytes, formatNumber } from "../lib/formats";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Ask from "../ui/Ask.svelte";
  import Message from "../ui/Message.svelte";
  import Problem from "../ui/Problem.svelte";
  import Suspension from "../ui/Suspension.svelte";
  import AccountFiles from "./AccountFiles.svelte";
  import LegalHold from "./LegalHold.svelte";
  import type { Sought } from "./sought";
  import StopUser from "./StopUser.svelte";
  import Takedowns from "./Takedowns.svelte";

  const PAGE_SIZE = 20;
  const SETTLING_POLL_MS = 2000;

  const { sought, onopen }: { sought: Sought; onopen: (upload: Upload) => void } = $props();
  const { owner, space, reason } = untrack(() => sought);
  const session = getSession();
  const { airlock } = session;
  const mayTakeDown = Boolean(space) || session.can("moderator");

  const query = { owner, limit: PAGE_SIZE };
  const account = space ? undefined : airlock.watchAccount(owner);
  const files = airlock.watchUploads(space ? { ...query, space } : query);
  const rejections = space
    ? airlock.watchReviews({ ...query, space, status: "rejected" })
    : airlock.watchUploads({ ...query, status: "rejected" });
  let takedowns = $state<ReturnType<typeof Takedowns>>();
  let asked = $state<"stop" | "lift">();

  const suspension = $derived($account?.value?.suspension);
  const error = $derived($account?.error ?? $files.error ?? $rejections.error);
  const verb = $derived.by(() => {
    if (space) return t("stop.inGroup");
    if (!mayTakeDown) return t(suspension ? "stop.change" : "stop.suspend");
    return t(suspension ? "stop.takeDown" : "stop.both");
  });
  const counts = $derived.by(() => {
    if ($account?.value) {
      const { files, rejected, bytes } = $account.value;
      return [
        [t("account.files"), formatNumber(files)],
        [t("account.rejected"), formatNumber(rejected)],
        [t("account.bytes"), formatBytes(bytes)],
      ];
    }
    if (!space || !$files.value || !$rejections.value) return [];
    return [
      [t("account.files"), formatNumber($files.value.items.length) + ($files.value.hasMore ? "+" : "")],
      [t("account.rejected"), formatNumber($rejections.value.total ?? 0)],
    ];
  });

  const readFiles = () => Promise.all([account?.refresh(), files.refresh(), rejections.refresh()]);
  const refresh = () => Promise.all([readFiles(), takedowns?.refresh()]);

  // A restored file is checked again, and a moderator is not pushed its outcome.
  onMount(() => {
    const isSettling = () => files.state.value?.items.some(({ status }) => status === "processing");
    const clock = setInterval(() => isSettling() && readFiles(), SETTLING_POLL_MS);
    return () => clearInterval(clock);
  });
</script>

<section class="panel divided" aria-label={t("account.label")}>
  <div class="row wrap padded">
    <div class="who">
      <h2><bdi>{session.nameOf(owner)}</bdi></h2>
      {#if session.nameOf(owner) !== owner}<p class="muted"><bdi>{owner}</bdi></p>{/if}
      {#if space}<p class="muted"><Message key="account.inGroup" values={{ group: space }} /></p>{/if}
    </div>
    <dl class="row">
      {#each counts as [name, count] (name)}<div>
          <dt class="muted">{name}</dt>
          <dd>{count}</dd>
        </div>{/each}
    </dl>
    <button class="danger" disabled={$account?.loading} onclick={() => (asked = "stop")}>
      {t("join.more", { text: verb })}
    </button>
  </div>
  {#if suspension}
    <div class="row wrap padded tinted" data-tone="bad">
      <Suspension {suspension} />
      <button onclick={() => (asked = "lift")}>{t("join.more", { text: t("lift.verb") })}</button>
    </div>
  {/if}
</section>
{#if error}<Problem {error} onretry={refresh} />{/if}

{#if mayTakeDown}
  <Takedowns
    bind:this={takedowns}
    {owner}
    {space}
    total={$account?.value?.files}
    mayBeSuspended={!space && suspension !== null}
    onchange={readFiles}
  />
{/if}
{#if $account?.value && session.can("admin")}<LegalHold account={$account.value} refresh={readFiles} />{/if}

<div class="lists">
  <AccountFiles title={t("account.theirFiles")} empty={t("account.noFiles")} watch={files} {onopen} />
  <AccountFiles
    title={t("account.rejections")}
    empty={t("account.noRejections")}
    watch={rejections}
    {onopen}
  />
</div>

{#if asked === "stop"}
  <StopUser
    {owner}
    {space}
    {mayTakeDown}
    isSuspended={Boolean(suspension)}
    suggested={reason}
    {refresh}
    onclose={() => (asked = undefined)}
  />
{:else if asked === "lift"}
  <Ask
    title={t("lift.title")}
    detail={t("lift.detail")}
    verb={t("lift.verb")}
    done={t("lift.done")}
    action={() => airlock.liftSuspension(owner).finally(() => void readFiles())}
    onclose={() => (asked = undefined)}
  />
{/if}

<style>
  section {
    overflow: hidden;
  }
  section > div {
    gap: 0.75rem 2rem;
  }
  .who {
    flex: 1 1 12rem;
  }
  h2 {
    font-size: 1.2rem;
    overflow-wrap: anywhere;
  }
  dl {
    gap: 2rem;
  }
  dd {
    font-weight: 600;
  }
  .lists {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr));
    align-items: start;
    gap: 1rem;
  }
</style>
