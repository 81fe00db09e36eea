<script lang="ts">
  import type { Limits } from "airlock-client";
  import { formatBytes } from "../lib/formats";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";

  // A batch of uploads changes the quota many times a second.
  const SETTLE_MS = 300;
  /** Changes whenever the quota may have. */
  const { revision }: { revision: string } = $props();
  const { airlock } = getSession();
  let limits = $state<Limits>();

  $effect(() => {
    void revision;
    // The feed already says when the API is away.
    const read = async () => (limits = await airlock.limits().catch(() => limits));
    const timer = setTimeout(read, SETTLE_MS);
    return () => clearTimeout(timer);
  });
</script>

{#if limits}
  {const { used, limit } = $derived(limits.quota)}
  <section class="panel padded stack tight">
    <h2>{t("quota.title")}</h2>
    <progress max={limit} value={used} aria-label={t("quota.used")}></progress>
    <p class="muted">
      {t("quota.summary", {
        used: formatBytes(used),
        limit: formatBytes(limit),
        largest: formatBytes(limits.max_upload_bytes),
      })}
    </p>
  </section>
{/if}
