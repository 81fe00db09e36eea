<script lang="ts">
  import { getSession } from "../lib/session.svelte";
  import { sentenceCase } from "../lib/words";
  import Screens from "./Screens.svelte";

  // The API joins the lists of no more groups than this.
  const MOST_GROUPS_IN_ONE_LIST = 20;

  const session = getSession();
  const groups = session.can("moderator") ? [] : session.user.moderates;
  const canListAll = groups.length !== 1 && groups.length <= MOST_GROUPS_IN_ONE_LIST;
  let space = $state(canListAll ? undefined : groups[0]);
</script>

{#key space}
  <Screens {space}>
    {#snippet heading()}
      <h1 class="grow">
        Review{#if space && groups.length === 1}: <bdi>{sentenceCase(space)}</bdi>{/if}
      </h1>
      {#if groups.length > 1}
        <select aria-label="Group" bind:value={space}>
          {#if canListAll}<option value={undefined}>All your groups</option>{/if}
          {#each groups as id (id)}<option value={id}>{sentenceCase(id)}</option>{/each}
        </select>
      {/if}
    {/snippet}
  </Screens>
{/key}

<style>
  h1 {
    min-width: fit-content;
  }
</style>
