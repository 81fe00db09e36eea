<script lang="ts">
  import { t } from "../lib/i18n";
  import { problemDetail } from "../lib/problems";
  import { getSession } from "../lib/session.svelte";
  import { statusLabel } from "../lib/words";
  import Badge from "../ui/Badge.svelte";
  import Detail from "../ui/Detail.svelte";
  import Picture from "../ui/Picture.svelte";
  import { troubleText, type Link } from "./wording";

  const { link, isPublic }: { link: Link; isPublic: boolean } = $props();
  const { airlock } = getSession();
  const { upload_id, status } = $derived(link);
  const isApproved = $derived(status === "approved");
  // Only the upload has a verdict's reason, and a thumbnail that needs no sign-in.
  const needsUpload = $derived(status === "review" || status === "rejected" || (isApproved && !isPublic));
  const watch = $derived(needsUpload ? airlock.watchUpload(upload_id) : undefined);
  const thumbnail = $derived(
    isPublic ? `${link.preview_url}?variant=thumbnail` : $watch?.value?.file?.thumbnail_url,
  );
  const trouble = $derived(troubleText(link, $watch?.value));
</script>

<div class="row">
  <span class="thumbnail"><Picture src={isApproved ? thumbnail : null} /></span>
  <div class="grow">
    <bdi class="name">{link.name}</bdi>
    <code class="name muted" title={link.source}><bdi dir="ltr">{link.source}</bdi></code>
    {#if trouble}<p class="muted">{trouble}<Detail text={link.error && problemDetail(link.error)} /></p>{/if}
  </div>
  {#if link.delayed}<Badge text={t("stage.delayed")} tone="warn" />{:else}<Badge
      {...statusLabel(status)}
    />{/if}
</div>

<style>
  .row {
    gap: 0.85rem;
  }
  .thumbnail {
    flex: none;
    width: 3.2rem;
    height: 2.4rem;
    overflow: hidden;
    border-radius: 6px;
  }
  code {
    font-size: 0.8rem;
    font-weight: 400;
  }
</style>
