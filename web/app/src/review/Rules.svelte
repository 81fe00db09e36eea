<!-- @component Finds out which group's rules are wanted, and loads them. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Problem from "../ui/Problem.svelte";
  import { findGroup, ownGroups } from "./finding-groups";
  import RescanOffer from "./RescanOffer.svelte";
  import { rescans } from "./rescans.svelte";
  import { RULES_FORM } from "./rules";
  import RulesForm from "./RulesForm.svelte";

  const { space: given, onopen }: { space?: string; onopen: (upload: Upload) => void } = $props();
  const session = getSession();
  const suggested = [
    ...new Set([...session.unsaved.after(RULES_FORM), ...rescans.keys(), ...ownGroups(session)]),
  ].filter((id) => id !== undefined);
  let typed = $state(suggested[0] ?? "");
  let opened = $state(suggested[0]);
  let attempts = $state(0);
  const wanted = $derived(given ?? opened);

  function open(event: SubmitEvent) {
    event.preventDefault();
    opened = typed.trim();
  }

  async function load(name: string) {
    const group = await findGroup(session, name);
    const [policy, limits] = await Promise.all([
      session.airlock.policy(group.space),
      session.airlock.limits(),
    ]);
    return { ...group, policy, limits };
  }
</script>

{#if !given}
  <form class="row" onsubmit={open}>
    <input aria-label={t("rules.group")} placeholder={t("rules.group")} list="groups" bind:value={typed} />
    <datalist id="groups">
      {#each suggested as id (id)}<option value={id}></option>{/each}
    </datalist>
    <button disabled={!typed.trim()}>{t("rules.open")}</button>
  </form>
{/if}
<!-- One group's form under another group's id would be saved for the wrong one. -->
{#if wanted && (given || typed.trim() === opened)}
  {#key [wanted, attempts]}
    {#await load(wanted)}
      <p class="muted">{t("common.loading")}</p>
    {:then loaded}
      {const rescan = $derived(rescans.get(loaded.space))}
      <RulesForm {...loaded} />
      {#if rescan}{#key rescan}<RescanOffer {rescan} {onopen} />{/key}{/if}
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
