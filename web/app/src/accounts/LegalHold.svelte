<!-- @component Lets an admin place and lift a legal hold, and says how to export what it keeps. -->
<script lang="ts">
  import type { Account } from "airlock-client";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Ask from "../ui/Ask.svelte";
  import Badge from "../ui/Badge.svelte";
  import Time from "../ui/Time.svelte";
  import { exportCommand } from "./export-command";

  const { account, refresh }: { account: Account; refresh: () => Promise<unknown> } = $props();
  const session = getSession();
  const { owner, hold } = $derived(account);
  let asked = $state<"place" | "lift">();
  const onclose = () => (asked = undefined);
</script>

<section class="panel padded stack tight" aria-label={t("hold.title")}>
  <div class="row wrap">
    <h2>{t("hold.title")}</h2>
    {#if hold}<Badge text={t("hold.inForce")} tone="warn" />{/if}
    <span class="grow"></span>
    <button class={{ danger: hold }} onclick={() => (asked = hold ? "lift" : "place")}>
      {t("join.more", { text: t(hold ? "hold.lift" : "hold.place") })}
    </button>
  </div>
  {#if hold}
    <p><bdi>{hold.note}</bdi></p>
    <p class="muted"><bdi>{session.nameOf(hold.by)}</bdi> · <Time at={hold.at} /></p>
    <p class="muted">{t("hold.export")}</p>
    <code>{exportCommand(owner)}</code>
  {:else}
    <p class="muted">{t("hold.hint")}</p>
  {/if}
</section>

{#if asked === "place"}
  <Ask
    title={t("hold.placeTitle")}
    detail={t("hold.hint")}
    field={t("hold.note")}
    verb={t("hold.place")}
    done={t("hold.placed")}
    action={(note) => session.airlock.placeHold(owner, note).finally(refresh)}
    {onclose}
  />
{:else if asked === "lift"}
  <Ask
    title={t("hold.liftTitle")}
    detail={t("hold.liftDetail")}
    verb={t("hold.liftAndDestroy")}
    done={t("hold.lifted")}
    action={() => session.airlock.liftHold(owner).finally(refresh)}
    {onclose}
  />
{/if}

<style>
  p {
    overflow-wrap: anywhere;
  }
  code {
    padding: 0.5rem 0.75rem;
    border-radius: 8px;
    background: var(--sunken);
    overflow-x: auto;
    white-space: pre;
    user-select: all;
  }
</style>
