<!-- @component Finds out which group's rules are wanted, and loads them. -->
<script lang="ts">
  import { getSession } from "../lib/session.svelte";
  import Problem from "../ui/Problem.svelte";
  import RulesForm from "./RulesForm.svelte";

  const { space: given }: { space?: string } = $props();
  const session = getSession();
  const known = session.can("moderator") ? session.user.spaces : session.user.moderates;
  let typed = $state(known[0] ?? "");
  let opened = $state(known[0]);
  let attempts = $state(0);
  const space = $derived(given ?? opened);

  function open(event: SubmitEvent) {
    event.preventDefault();
    opened = typed.trim();
  }
</script>

{#if !given}
  <form class="row" onsubmit={open}>
    <input aria-label="Group’s id" placeholder="A group’s id" list="groups" required bind:value={typed} />
    <datalist id="groups">
      {#each known as id (id)}<option value={id}></option>{/each}
    </datalist>
    <button>Open</button>
  </form>
{/if}
{#if space}
  {#key [space, attempts]}
    {#await session.airlock.policy(space)}
      <p class="muted">Loading…</p>
    {:then policy}
      <RulesForm {space} {policy} />
    {:catch error}
      <Problem {error} onretry={() => attempts++} />
    {/await}
  {/key}
{/if}

<style>
  form {
    max-width: 24rem;
  }
</style>
