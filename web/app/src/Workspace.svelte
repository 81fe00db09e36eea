<script lang="ts">
  import FileDown from "@lucide/svelte/icons/file-down";
  import Flask from "@lucide/svelte/icons/flask-conical";
  import Images from "@lucide/svelte/icons/images";
  import Shield from "@lucide/svelte/icons/shield-check";
  import { onMount, untrack } from "svelte";
  import { announcePosts } from "./feed/announce";
  import Feed from "./feed/Feed.svelte";
  import News from "./feed/News.svelte";
  import OwnSuspension from "./feed/OwnSuspension.svelte";
  import Import from "./import/Import.svelte";
  import type { DevConfig } from "./lib/dev";
  import { t } from "./lib/i18n";
  import { Route } from "./lib/route.svelte";
  import { setSession, type Session } from "./lib/session.svelte";
  import Review from "./review/Review.svelte";
  import Connection from "./ui/Connection.svelte";
  import Empty from "./ui/Empty.svelte";
  import Shell from "./ui/Shell.svelte";

  const TABS = [
    { id: "files", title: "nav.files", icon: Images },
    { id: "import", title: "nav.import", icon: FileDown },
    { id: "review", title: "nav.review", icon: Shield },
  ] as const;
  const { session, config }: { session: Session; config: DevConfig } = $props();
  const { user, airlock } = setSession(untrack(() => session));

  const route = new Route(user.spaces);
  const { screen: tab, space } = $derived(route);
  const moderator = $derived(config.users.find(({ roles }) => roles.includes("moderator")));

  onMount(() => announcePosts(airlock.outbox));
</script>

<svelte:window onhashchange={() => route.read()} />

<Shell>
  {#snippet bar()}
    <nav class="row" aria-label={t("nav.label")}>
      {#each TABS as { id, title, icon: Icon } (id)}
        <a class="button" href="#{id}" aria-current={tab === id ? "page" : undefined}><Icon />{t(title)}</a>
      {/each}
    </nav>
    <Connection />
    <select
      aria-label={t("dev.user")}
      value={user.id}
      onchange={(e) => (location.search = `user=${e.currentTarget.value}`)}
    >
      {#each config.users as { id, name } (id)}<option value={id}>{name}</option>{/each}
    </select>
  {/snippet}

  {#snippet banner()}
    {#if config.emulated}
      <p class="banner row tinted" data-tone="warn">
        <Flask /><span>
          <b>{t("dev.emulator")}</b>
          {t("dev.emulatorHint")}
        </span>
      </p>
    {/if}
    <OwnSuspension />
  {/snippet}

  <News {route} />
  {#if tab === "import"}
    <Import key={route.documentKey} converterUrl={config.converter_url} />
  {:else if tab === "review" && (session.isModerator || session.actsForSite)}
    <Review />
  {:else if tab === "review"}
    <Empty icon={Shield} title={t("dev.moderatorsOnly")}>
      {t("dev.moderatorsOnlyHint")}
      {#if moderator}<a href="?user={moderator.id}#review" target="_blank">
          {t("dev.openModerator")}
        </a>{/if}
    </Empty>
  {:else if space}
    {#key space}<Feed {space} {route} {config} />{/key}
  {/if}
</Shell>

<style>
  nav {
    gap: 0.25rem;
    margin-left: 1rem;
  }
  nav a {
    border: 0;
    color: var(--muted);
  }
  nav a[aria-current] {
    background: var(--sunken);
    color: var(--text);
  }
  .banner {
    justify-content: center;
    padding: 0.4rem 1rem;
    font-size: 0.87rem;
  }
  b {
    font-weight: 600;
  }
  @media (max-width: 46rem) {
    nav {
      position: fixed;
      z-index: 1;
      inset: auto 0 0;
      margin: 0;
      padding: 0.5rem;
      border-top: 1px solid var(--line);
      background: var(--surface);
    }
    nav a {
      flex: 1;
    }
  }
</style>
