<!-- @component The console's lists and rules, for one group or for all that the user moderates. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { untrack, type Snippet } from "svelte";
  import { getSession } from "../lib/session.svelte";
  import Blocklist from "./Blocklist.svelte";
  import Queue from "./Queue.svelte";
  import Rules from "./Rules.svelte";
  import SiteWords from "./SiteWords.svelte";
  import { Worklist } from "./worklist.svelte";

  const { space, heading }: { space?: string; heading: Snippet } = $props();
  const session = getSession();
  const filter = { space: untrack(() => space) };
  const waiting = { title: "Waiting", list: new Worklist(session, filter) };
  const rejected = { title: "Rejected", list: new Worklist(session, { ...filter, status: "rejected" }) };
  const blocked = { title: "Block list", list: undefined };
  const words = { title: "Words", list: undefined };
  const rules = { title: "Group rules", list: undefined };
  const tabs = [waiting, rejected, ...(session.can("moderator") ? [blocked, words] : []), rules];
  type Screen = { title: string; list?: Worklist };

  let screen = $state.raw<Screen>(waiting);
  /** The blocked file whose case led to the block list. */
  let origin = $state.raw<{ screen: Screen; upload: Upload }>();

  function show(next: Screen, upload?: Upload) {
    origin = upload && { screen, upload };
    screen = next;
  }
</script>

<div class="stack">
  <div class="row wrap">
    {@render heading()}
    <nav class="row wrap" aria-label="Lists">
      {#each tabs as tab (tab)}
        <button aria-current={tab === screen} onclick={() => show(tab)}>{tab.title}</button>
      {/each}
    </nav>
  </div>
  {#if screen.list}
    {#key screen}<Queue list={screen.list} onblocked={(upload) => show(blocked, upload)} />{/key}
  {:else if screen === words}
    <SiteWords />
  {:else if screen === rules}
    <Rules {space} />
  {:else}
    <Blocklist barred={origin?.upload} onback={() => show(origin?.screen ?? waiting)} />
  {/if}
</div>

<style>
  nav {
    gap: 0.25rem;
  }
  [aria-current="false"] {
    border-color: transparent;
    background: none;
    color: var(--muted);
  }
</style>
