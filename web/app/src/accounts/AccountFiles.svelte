<script lang="ts">
  import type { ListWatch, Upload } from "airlock-client";
  import { t } from "../lib/i18n";
  import FileRows from "../review/FileRows.svelte";

  interface Props {
    title: string;
    empty: string;
    watch: ListWatch;
    onopen: (upload: Upload) => void;
  }
  const { title, empty, watch, onopen }: Props = $props();
</script>

<div class="stack tight">
  <h2>{title}</h2>
  {#if $watch.loading}
    <p class="muted">{t("common.loading")}</p>
  {:else if $watch.value?.items.length}
    <FileRows label={title} files={$watch.value.items} {onopen} />
  {:else if $watch.value}
    <p class="muted">{empty}</p>
  {/if}
  {#if $watch.value?.hasMore}<button onclick={() => watch.more()}>{t("common.showMore")}</button>{/if}
</div>
