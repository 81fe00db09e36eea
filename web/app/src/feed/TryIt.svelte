<script lang="ts">
  import External from "@lucide/svelte/icons/external-link";
  import { sampleFile, type DevConfig } from "../lib/dev";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import { attempt } from "../lib/toasts.svelte";
  import { statusLabel } from "../lib/words";
  import Badge from "../ui/Badge.svelte";

  const CARDS = [
    { title: "sample.mild", path: "cards/violence/4.png", name: "card-violence-4.png", outcome: "review" },
    { title: "sample.severe", path: "cards/hate/6.png", name: "card-hate-6.png", outcome: "rejected" },
    { title: "sample.text", path: "cards/self_harm/4.txt", name: "card-self-harm-4.txt", outcome: "review" },
    { title: "sample.video", path: "cards/violence/4.mp4", name: "card-violence-4.mp4", outcome: "review" },
    { title: "sample.sound", path: "cards/hate/4.wav", name: "card-hate-4.wav", outcome: "review" },
  ] as const;
  const { config, space, onfile }: { config: DevConfig; space: string; onfile: (file: File) => void } =
    $props();
  const { user } = getSession();
  const others = $derived(config.users.filter(({ id, spaces }) => id !== user.id && spaces.includes(space)));

  const send = (path: string, name: string) => attempt(async () => onfile(await sampleFile(path, name)));

  function sendPhoto() {
    const seed = Math.floor(Math.random() * 10_000);
    return send(`photos/${seed}.jpg`, `hills-${seed}.jpg`);
  }
</script>

<section class="panel padded stack tight">
  <h2>{t("sample.title")}</h2>
  {#if config.emulated}<p class="muted">
      {t("sample.hint")}
    </p>{/if}
  <button onclick={sendPhoto}>{t("sample.photo")}<Badge {...statusLabel("approved")} /></button>
  {#each config.emulated ? CARDS : [] as { title, path, name, outcome } (path)}
    <button onclick={() => send(path, name)}>{t(title)}<Badge {...statusLabel(outcome)} /></button>
  {/each}
</section>

{#if others.length > 0}
  <section class="panel padded stack tight">
    <h2>{t("sample.otherWindow")}</h2>
    {#each others as { id, name, roles } (id)}
      <a
        class="button"
        href="?user={id}#{roles.includes('moderator') ? 'review' : `files/${space}`}"
        target="_blank"
      >
        {name}<External />
      </a>
    {/each}
  </section>
{/if}

<style>
  button,
  .button {
    justify-content: space-between;
    color: inherit;
  }
  button {
    padding-right: 0.5rem;
  }
</style>
