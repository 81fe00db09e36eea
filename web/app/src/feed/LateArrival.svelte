<!-- @component Leads to a file that joins the feed far down, as one does that is restored or moved in. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Message from "../ui/Message.svelte";

  const { id, space, onopen }: { id: string; space: string; onopen: () => void } = $props();
  const session = getSession();
  const watch = $derived(session.airlock.watchUpload(id));
  const upload = $derived($watch.value);
  let dismissed = $state(false);
</script>

<!-- Its owner is told in their own list. -->
{#if !dismissed && upload?.file && upload.space === space && upload.owner !== session.user.id}
  <div class="row tinted" data-tone="good" role="status">
    <div class="grow">
      <bdi class="name" title={upload.name}>{upload.name}</bdi>
      <p class="muted"><Message key="feed.lateArrival" values={{ name: session.nameOf(upload.owner) }} /></p>
    </div>
    <button onclick={onopen}>{t("common.view")}</button>
    <button
      class="icon"
      aria-label={t("common.dismiss")}
      title={t("common.dismiss")}
      onclick={() => (dismissed = true)}
    >
      <X />
    </button>
  </div>
{/if}

<style>
  .tinted {
    gap: 0.25rem;
    padding: 0.7rem 0.75rem 0.7rem 1rem;
    border-radius: var(--radius);
  }
  .icon {
    background: none;
  }
</style>
