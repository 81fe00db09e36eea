<script lang="ts">
  import { t, type PlainKey } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import type { Tone } from "../lib/words";

  const LABELS: Record<string, { text: PlainKey; tone: Tone; hint?: PlainKey }> = {
    push: { text: "connection.live", tone: "good", hint: "connection.liveHint" },
    polling: { text: "connection.polling", tone: "warn", hint: "connection.pollingHint" },
    connecting: { text: "connection.connecting", tone: "plain" },
    offline: { text: "connection.offline", tone: "bad", hint: "connection.offlineHint" },
  };
  const { connection } = getSession().airlock;
  let online = $state(true);
  const label = $derived(LABELS[online ? $connection.mode : "offline"]);
</script>

<svelte:window bind:online />

<span
  class="row muted"
  data-tone={label?.tone}
  title={label?.hint && t(label.hint)}
  role="status"
  aria-label={t("connection.label")}
>
  {#if label}<span class="dot"></span>{t(label.text)}{/if}
</span>

<style>
  .row {
    flex: none;
    margin-left: auto;
  }
</style>
