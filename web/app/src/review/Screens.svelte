<!-- @component The console's lists and rules, for one group or for all that the user moderates. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { untrack, type Snippet } from "svelte";
  import Accounts from "../accounts/Accounts.svelte";
  import { keepSought, lastSought } from "../accounts/sought";
  import { t, type PlainKey } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Badge from "../ui/Badge.svelte";
  import Usage from "../usage/Usage.svelte";
  import Blocklist from "./Blocklist.svelte";
  import { likelyReason } from "./grounds";
  import Queue from "./Queue.svelte";
  import { RULES_FORM } from "./rules";
  import Rules from "./Rules.svelte";
  import SiteWords, { WORDS_FORM } from "./SiteWords.svelte";
  import { Worklist } from "./worklist.svelte";

  const { space, heading }: { space?: string; heading: Snippet } = $props();
  const session = getSession();
  const filter = { space: untrack(() => space) };
  interface Screen {
    title: PlainKey;
    list?: Worklist;
    /** How the names of its forms start, in `session.unsaved`. */
    forms?: string;
  }
  const waiting: Screen = {
    title: "tab.waiting",
    list: new Worklist(session, { ...filter, order: "priority" }),
  };
  const rejected: Screen = {
    title: "tab.rejected",
    list: new Worklist(session, { ...filter, status: "rejected" }),
  };
  const accounts: Screen = { title: "tab.accounts" };
  const blocked: Screen = { title: "tab.blocklist" };
  const words: Screen = { title: "tab.words", forms: WORDS_FORM };
  const rules: Screen = { title: "tab.rules", forms: RULES_FORM };
  const usage: Screen = { title: "tab.usage" };
  const tabs = [
    ...(session.isModerator ? [waiting, rejected] : []),
    accounts,
    ...(session.can("moderator") ? [blocked] : []),
    ...(session.actsForSite ? [words] : []),
    rules,
    ...(session.can("admin") ? [usage] : []),
  ];

  const kept = lastSought(session);
  let sought = $state.raw(kept);
  let screen = $state.raw<Screen>(kept || !session.isModerator ? accounts : waiting);
  $effect(() => keepSought(session, screen === accounts ? sought : undefined));
  /** The blocked file whose case led to the block list. */
  let origin = $state.raw<{ screen: Screen; upload: Upload }>();

  function show(next: Screen, upload?: Upload) {
    origin = upload && { screen, upload };
    screen = next;
  }

  function showOwner(upload: Upload) {
    const group = session.can("moderator") ? undefined : (upload.space ?? undefined);
    sought = { owner: upload.owner, space: group, reason: likelyReason(upload) };
    show(accounts);
  }

  function showUser(owner: string) {
    sought = { owner };
    show(accounts);
  }

  function onopen(upload: Upload) {
    const next = upload.status === "rejected" ? rejected : waiting;
    next.list?.choose(upload);
    show(next);
  }
</script>

<div class="stack">
  <div class="row wrap">
    {@render heading()}
    <nav class="row wrap" aria-label={t("tab.label")}>
      {#each tabs as tab (tab)}
        <button aria-current={tab === screen} onclick={() => show(tab)}>
          {t(tab.title)}{#if tab.forms && session.unsaved.after(tab.forms).length > 0}<Badge
              text={t("form.unsaved")}
              tone="warn"
            />{/if}
        </button>
      {/each}
    </nav>
  </div>
  {#if screen.list}
    {#key screen}<Queue
        list={screen.list}
        onblocked={(upload) => show(blocked, upload)}
        onowner={showOwner}
      />{/key}
  {:else if screen === accounts}
    <Accounts bind:sought group={space} {onopen} />
  {:else if screen === words}
    <SiteWords {onopen} />
  {:else if screen === rules}
    <Rules {space} {onopen} />
  {:else if screen === usage}
    <Usage onowner={showUser} />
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
