<script lang="ts">
  import { onMount } from "svelte";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Message from "../ui/Message.svelte";
  import BudgetWarning from "../usage/BudgetWarning.svelte";
  import { restoreRescans } from "./rescans.svelte";
  import Screens from "./Screens.svelte";

  // The API joins the lists of no more groups than this.
  const MOST_GROUPS_IN_ONE_LIST = 20;

  const session = getSession();
  const groups = session.can("moderator") ? [] : session.user.moderates;
  const canListAll = groups.length !== 1 && groups.length <= MOST_GROUPS_IN_ONE_LIST;
  let space = $state(canListAll ? undefined : groups[0]);

  onMount(() => restoreRescans(session));
</script>

{#if session.actsForSite}<BudgetWarning />{/if}
{#key space}
  <Screens {space}>
    {#snippet heading()}
      <h1 class="grow">
        {#if space && groups.length === 1}<Message
            key="console.ofGroup"
            values={{ group: space }}
          />{:else}{t("nav.review")}{/if}
      </h1>
      {#if groups.length > 1}
        <select aria-label={t("common.group")} bind:value={space}>
          {#if canListAll}<option value={undefined}>{t("console.allGroups")}</option>{/if}
          {#each groups as id (id)}<option value={id}>{id}</option>{/each}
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
