<script lang="ts">
  import type { Upload } from "airlock-client";
  import { getSession } from "../lib/session.svelte";
  import Blocklist from "./Blocklist.svelte";
  import Queue from "./Queue.svelte";
  import { Worklist } from "./worklist.svelte";

  const session = getSession();
  const waiting = { title: "Waiting", list: new Worklist(session) };
  const rejected = { title: "Rejected", list: new Worklist(session, { status: "rejected" }) };
  const blocked = { title: "Block list", list: undefined };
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
    <h1 class="grow">Review</h1>
    <nav class="row" aria-label="Lists">
      {#each [waiting, rejected, blocked] as tab (tab)}
        <button aria-current={tab === screen} onclick={() => show(tab)}>{tab.title}</button>
      {/each}
    </nav>
  </div>
  {#if screen.list}
    {#key screen}<Queue list={screen.list} onblocked={(upload) => show(blocked, upload)} />{/key}
  {:else}
    <Blocklist barred={origin?.upload} onback={() => show(origin?.screen ?? waiting)} />
  {/if}
</div>

<style>
  h1 {
    min-width: fit-content;
  }
  nav {
    gap: 0.25rem;
  }
  [aria-current="false"] {
    border-color: transparent;
    background: none;
    color: var(--muted);
  }
</style>
