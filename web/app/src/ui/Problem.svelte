<script lang="ts">
  import Alert from "@lucide/svelte/icons/triangle-alert";
  import { t } from "../lib/i18n";
  import { problemDetail, problemText } from "../lib/problems";
  import Detail from "./Detail.svelte";

  const { error, onretry }: { error: Error; onretry?: () => void } = $props();
</script>

<div class="row wrap tinted" data-tone="bad" role="alert">
  <Alert />
  <p>{problemText(error)}<Detail text={problemDetail(error)} /></p>
  {#if onretry}<button type="button" onclick={onretry}>{t("common.tryAgain")}</button>{/if}
</div>

<style>
  div {
    gap: 0.7rem;
    padding: 0.7rem 1rem;
    border-radius: var(--radius);
    font-size: 0.93rem;
    overflow-wrap: anywhere;
  }
  p {
    flex: 1 1 13rem;
  }
</style>
