<!-- @component A list of files beside the open one, and every shortcut. -->
<script lang="ts">
  import Inbox from "@lucide/svelte/icons/inbox";
  import Pointer from "@lucide/svelte/icons/mouse-pointer-click";
  import type { Reason, Upload } from "airlock-client";
  import { untrack } from "svelte";
  import { t } from "../lib/i18n";
  import { REASON_KEYS, REASONS } from "../lib/reasons";
  import { say } from "../lib/toasts.svelte";
  import Empty from "../ui/Empty.svelte";
  import Problem from "../ui/Problem.svelte";
  import Case from "./Case.svelte";
  import Confirmation from "./Confirmation.svelte";
  import type { Verdict } from "./decisions";
  import FileList from "./FileList.svelte";
  import Filters from "./Filters.svelte";
  import { shortcuts } from "./keys";
  import type { OpenCase } from "./open-case.svelte";
  import RecentDecisions from "./RecentDecisions.svelte";
  import type { Worklist } from "./worklist.svelte";

  interface Props {
    list: Worklist;
    onblocked: (upload: Upload) => void;
    onowner: (upload: Upload) => void;
  }
  const { list, onblocked, onowner }: Props = $props();
  let panel = $state<ReturnType<typeof Case>>();
  $effect(() => {
    void list.watch;
    return untrack(() => list.follow());
  });

  const withFile = (action: (file: OpenCase) => unknown) => () =>
    list.current ? action(list.current) : say(t("keys.noFile"), "bad");

  const choose = (verdict: Verdict) => withFile((file) => (file.choice = verdict));

  const rejectFor = (reason: Reason) => () => {
    withFile((file) =>
      Object.assign(file, { reason, choice: file.choice === "blocked" ? "blocked" : "rejected" }),
    )();
    return true;
  };

  /** Only after a rejection is chosen, or any sentence that starts with M would be written to the owner. */
  function writeMessage() {
    const isRejecting = !!list.current?.choice && list.current.choice !== "approved";
    if (isRejecting) panel?.focusMessage();
    return isRejecting;
  }

  function confirm({ choice }: OpenCase) {
    if (!choice) return say(t("keys.noChoice"), "bad");
    // The sentence is finished, so the next file may open.
    panel?.leaveMessage();
    return list.decide(choice);
  }

  const onkeydown = shortcuts({
    letters: {
      j: () => list.step(1),
      k: () => list.step(-1),
      u: () => list.undo(),
      v: withFile((file) => file.toggle()),
      h: withFile((file) => file.turn(-1) || say(t("keys.noPreviousView"), "bad")),
      l: withFile((file) => file.turn(1) || say(t("keys.noNextView"), "bad")),
      c: withFile((file) => file.catchUp() || say(t("keys.noChange"))),
      n: withFile(() => panel?.focusNote()),
    },
    choices: { a: choose("approved"), r: choose("rejected"), b: choose("blocked") },
    details: {
      ...Object.fromEntries(REASONS.map((each) => [REASON_KEYS[each], rejectFor(each)])),
      m: writeMessage,
    },
    confirm: withFile(confirm),
    cancel: () => list.current && (list.current.choice = undefined),
    remember: () => list.current?.remember() ?? (() => {}),
  });
</script>

<svelte:window {onkeydown} />

<Filters {list} />
{#if list.state.error}<Problem error={list.state.error} onretry={() => list.watch.refresh()} />{/if}

{#if list.state.value}
  <div class="layout">
    <FileList {list} />
    <div class="open">
      {#if list.current}
        {#key list.current}
          <Case
            bind:this={panel}
            file={list.current}
            ondecide={(verdict) => list.decide(verdict)}
            {onblocked}
            {onowner}
          />
        {/key}
        {#if list.current.choice}
          {const verdict = $derived(list.current.choice)}
          <Confirmation
            file={list.current}
            {verdict}
            onconfirm={() => list.decide(verdict)}
            onmessage={writeMessage}
          />
        {/if}
      {:else if list.items.length > 0}
        <Empty icon={Pointer} title={t("list.noneOpen")}>{t("list.noneOpenHint")}</Empty>
      {:else if list.isNarrowed}
        <Empty icon={Inbox} title={t("filter.noMatch")}>{t("filter.noMatchHint")}</Empty>
      {:else if list.filter.status}
        <Empty icon={Inbox} title={t("list.noRejections")}>
          {t("list.noRejectionsHint")}
        </Empty>
      {:else}
        <Empty icon={Inbox} title={t("list.empty")}>
          {t("list.emptyHint")}
        </Empty>
      {/if}
    </div>
    {#if list.decided.length > 0}<RecentDecisions {list} />{/if}
  </div>
{:else if list.state.loading}
  <p class="muted">{t("common.loading")}</p>
{/if}

<style>
  .layout {
    display: grid;
    gap: 1rem;
    align-items: start;
  }
  @media (min-width: 52rem) {
    .layout {
      grid-template: auto 1fr / 18rem 1fr;
    }
    .open {
      grid-area: 1 / 2 / span 2;
    }
  }
</style>
