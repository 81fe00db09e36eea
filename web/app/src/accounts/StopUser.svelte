<!-- @component The one confirmation that suspends a user and takes their files down, as far as the moderator may. -->
<script lang="ts">
  import type { Reason } from "airlock-client";
  import { untrack } from "svelte";
  import { sentences, t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Ask from "../ui/Ask.svelte";
  import Grounds from "../ui/Grounds.svelte";
  import { runEach } from "./steps";

  const LENGTHS_IN_DAYS = [1, 3, 7, 30, 90, 365];
  const DAY_MS = 24 * 3600_000;

  interface Props {
    owner: string;
    space?: string;
    mayTakeDown: boolean;
    isSuspended: boolean;
    suggested?: Reason;
    refresh: () => Promise<unknown>;
    onclose: () => void;
  }
  const given: Props = $props();
  // The requests go on if the dialog is closed.
  const { owner, space, mayTakeDown, isSuspended, suggested, refresh, onclose } = untrack(() => ({
    ...given,
  }));
  const session = getSession();
  const { airlock } = session;
  let reason = $state(suggested);
  let message = $state("");
  let days = $state(0);
  let suspends = $state(!space && !(isSuspended && mayTakeDown));
  let takesDown = $state(mayTakeDown);
  let result = "";

  const verb = $derived.by(() => {
    if (space) return t("stop.inGroup");
    return t(suspends === takesDown ? "stop.both" : suspends ? "stop.suspend" : "stop.takeDown");
  });

  /** The suspension goes first, or the user could post on. Both requests may be repeated, so a retry sends both. */
  async function stop() {
    const grounds = { reason: reason as Reason, message };
    const until = days ? new Date(Date.now() + days * DAY_MS).toISOString() : undefined;
    result = await runEach([
      suspends && {
        run: () => airlock.suspend(owner, { ...grounds, until }),
        done: "stop.suspended",
        unconfirmed: "stop.suspensionUnconfirmed",
      },
      takesDown && {
        run: () => airlock.takeDown({ owner, space, ...grounds }),
        done: "stop.begun",
        unconfirmed: "stop.takedownUnconfirmed",
      },
    ]).finally(() => void refresh());
  }
</script>

<Ask
  title={t("stop.title", { name: session.nameOf(owner) })}
  detail={sentences(space && t("stop.inGroupDetail", { group: space }), t("stop.detail"))}
  {verb}
  isIncomplete={!reason || !(suspends || takesDown)}
  done={async () => result}
  action={stop}
  {onclose}
>
  <Grounds bind:reason bind:message />
  {#if !space}
    <div class="stack tight">
      {#if mayTakeDown}
        <label class="row"><input type="checkbox" bind:checked={takesDown} />{t("stop.allFiles")}</label>
        <label class="row">
          <input type="checkbox" bind:checked={suspends} />{t(isSuspended ? "stop.replace" : "stop.account")}
        </label>
      {/if}
      {#if suspends}
        <label class="row">
          {t("stop.length")}
          <select bind:value={days}>
            <option value={0}>{t("stop.untilLifted")}</option>
            {#each LENGTHS_IN_DAYS as count (count)}<option value={count}>
                {t("stop.days", { count })}
              </option>{/each}
          </select>
        </label>
      {/if}
    </div>
  {/if}
</Ask>
