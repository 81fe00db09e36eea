<!-- @component A list of files beside the open one, and every shortcut. -->
<script lang="ts">
  import Inbox from "@lucide/svelte/icons/inbox";
  import Pointer from "@lucide/svelte/icons/mouse-pointer-click";
  import type { Upload } from "airlock-client";
  import { onMount } from "svelte";
  import { say } from "../lib/toasts.svelte";
  import Empty from "../ui/Empty.svelte";
  import Problem from "../ui/Problem.svelte";
  import Case from "./Case.svelte";
  import FileList from "./FileList.svelte";
  import { shortcuts } from "./keys";
  import type { OpenCase } from "./open-case.svelte";
  import RecentDecisions from "./RecentDecisions.svelte";
  import type { Worklist } from "./worklist.svelte";

  const { list, onblocked }: { list: Worklist; onblocked: (upload: Upload) => void } = $props();
  let panel = $state<ReturnType<typeof Case>>();
  onMount(() => list.follow());

  const withFile = (action: (file: OpenCase) => unknown) => () =>
    list.current ? action(list.current) : say("No file is open.", "bad");

  const onkeydown = shortcuts({
    j: () => list.step(1),
    k: () => list.step(-1),
    a: () => list.decide("approved"),
    r: () => list.decide("rejected"),
    b: () => list.decide("blocked"),
    u: () => list.undo(),
    v: withFile((file) => file.toggle()),
    h: withFile((file) => file.turn(-1) || say("There is no previous view.", "bad")),
    l: withFile((file) => file.turn(1) || say("There is no next view.", "bad")),
    c: withFile((file) => file.catchUp() || say("Nothing has changed.")),
    n: withFile(() => panel?.focusNote()),
  });
</script>

<svelte:window {onkeydown} />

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
          />
        {/key}
      {:else if list.items.length > 0}
        <Empty icon={Pointer} title="No file is open">Choose one from the list.</Empty>
      {:else if list.filter.status}
        <Empty icon={Inbox} title="No recent rejections">
          A rejected file is listed here for as long as it is kept as evidence.
        </Empty>
      {:else}
        <Empty icon={Inbox} title="Nothing to review">
          Flagged, reported and appealed files appear here as they come.
        </Empty>
      {/if}
    </div>
    {#if list.decided.length > 0}<RecentDecisions {list} />{/if}
  </div>
{:else if list.state.loading}
  <p class="muted">Loading…</p>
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
