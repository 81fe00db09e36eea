<!-- @component Finds a user by their id, and shows their page. -->
<script lang="ts">
  import User from "@lucide/svelte/icons/user-search";
  import type { Upload } from "airlock-client";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Empty from "../ui/Empty.svelte";
  import AccountPage from "./AccountPage.svelte";
  import type { Sought } from "./sought";

  interface Props {
    sought?: Sought;
    /** The group that the console is narrowed to. */
    group?: string;
    onopen: (upload: Upload) => void;
  }
  let { sought = $bindable(), group, onopen }: Props = $props();
  const session = getSession();
  // "" stands for the whole site.
  const scopes = [
    ...(session.actsForSite ? [""] : []),
    ...(session.can("moderator") ? [] : session.user.moderates),
  ];
  let typed = $derived(sought?.owner ?? "");
  let scope = $derived(sought ? (sought.space ?? "") : session.actsForSite ? "" : (group ?? scopes[0]));

  function open(event?: SubmitEvent) {
    event?.preventDefault();
    if (typed.trim()) sought = { owner: session.idOf(typed.trim()), space: scope || undefined };
  }
</script>

<form class="row wrap" onsubmit={open}>
  <input
    aria-label={t("account.search")}
    placeholder={t("account.search")}
    autocapitalize="off"
    maxlength="1024"
    bind:value={typed}
  />
  {#if scopes.length > 1}
    <select aria-label={t("account.scope")} bind:value={() => scope, (chosen) => ((scope = chosen), open())}>
      {#each scopes as id (id)}<option value={id}>{id || t("account.wholeSite")}</option>{/each}
    </select>
  {/if}
  <button disabled={!typed.trim()}>{t("rules.open")}</button>
</form>
{#if sought}
  {#key sought}<AccountPage {sought} {onopen} />{/key}
{:else}
  <Empty icon={User} title={t("account.none")}>{t("account.noneHint")}</Empty>
{/if}

<style>
  form {
    max-width: 32rem;
  }
  input {
    flex: 1 1 10rem;
  }
</style>
