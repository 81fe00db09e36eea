<!-- @component The recent takedowns of a user's files, with the way to undo each. -->
<script lang="ts">
  import type { Takedown } from "airlock-client";
  import { onMount, untrack } from "svelte";
  import { t } from "../lib/i18n";
  import { readAll } from "../lib/pages";
  import { getSession } from "../lib/session.svelte";
  import Ask from "../ui/Ask.svelte";
  import Problem from "../ui/Problem.svelte";
  import { runEach } from "./steps";
  import TakedownRow from "./TakedownRow.svelte";

  interface Props {
    owner: string;
    space?: string;
    /** How many files the user has, if that is known. */
    total?: number;
    mayBeSuspended: boolean;
    /** Called whenever the account or its files may have changed. */
    onchange: () => unknown;
  }
  const given: Props = $props();
  const { total, mayBeSuspended } = $derived(given);
  // An undo goes on if the page is left.
  const { owner, space, onchange } = untrack(() => ({ ...given }));
  const { airlock } = getSession();
  let takedowns = $state.raw<Takedown[]>([]);
  let error = $state<Error>();
  let asked = $state<{ id: string; offersLift: boolean; lifts: boolean }>();
  let reads = 0;
  let result = "";

  export async function refresh() {
    const read = ++reads;
    try {
      const found = await readAll((paging) => airlock.takedowns({ owner, space, ...paging }));
      if (read === reads) [takedowns, error] = [found, undefined];
    } catch (caught) {
      if (read === reads) error = caught as Error;
    }
  }
  onMount(refresh);

  /** A suspension goes with a takedown from the whole site, and with the last such one that stands. */
  function ask({ id }: Takedown) {
    const standing = takedowns.filter((each) => !each.undone && each.space === null);
    const lifts = mayBeSuspended && standing.length === 1 && standing[0]?.id === id;
    asked = { id, offersLift: mayBeSuspended, lifts };
  }

  async function undo({ id, lifts }: NonNullable<typeof asked>) {
    result = await runEach([
      {
        run: () => airlock.undoTakedown(id).then(refresh),
        done: "undo.begun",
        unconfirmed: "undo.unconfirmed",
      },
      lifts && {
        run: () => airlock.liftSuspension(owner),
        done: "lift.done",
        unconfirmed: "lift.unconfirmed",
      },
    ]).finally(() => void Promise.all([refresh(), onchange()]));
  }
</script>

{#if error}<Problem {error} onretry={refresh} />{/if}
{#if takedowns.length > 0}
  <div class="stack tight">
    <h2>{t("takedowns.title")}</h2>
    <ul class="panel divided" aria-label={t("takedowns.title")}>
      {#each takedowns as takedown (takedown.id)}
        <TakedownRow {takedown} {total} {onchange} onundo={() => ask(takedown)} />
      {/each}
    </ul>
  </div>
{/if}
{#if asked}
  <Ask
    title={t("undo.title")}
    detail={t("undo.detail")}
    verb={t("undo.verb")}
    done={async () => result}
    action={async () => asked && undo(asked)}
    onclose={() => (asked = undefined)}
  >
    {#if asked.offersLift}
      <label class="row"><input type="checkbox" bind:checked={asked.lifts} />{t("undo.lift")}</label>
    {/if}
  </Ask>
{/if}
