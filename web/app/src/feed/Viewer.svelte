<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import Download from "@lucide/svelte/icons/download";
  import Flag from "@lucide/svelte/icons/flag";
  import ForwardIcon from "@lucide/svelte/icons/forward";
  import Trash from "@lucide/svelte/icons/trash";
  import X from "@lucide/svelte/icons/x";
  import type { Upload } from "airlock-client";
  import { formatBytes, formatDuration } from "../lib/formats";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import FileLink from "../ui/FileLink.svelte";
  import Modal from "../ui/Modal.svelte";
  import Picture from "../ui/Picture.svelte";
  import FileAction, { type Action } from "./FileAction.svelte";
  import Forward from "./Forward.svelte";
  import Player from "./Player.svelte";
  import TakeDown from "./TakeDown.svelte";

  const {
    upload,
    refresh,
    onclose,
  }: { upload: Upload; refresh: () => Promise<unknown>; onclose: () => void } = $props();
  const session = getSession();
  const { account } = session;
  const isSuspended = $derived(Boolean($account.value?.suspension));
  const file = $derived(upload.file);
  const isPicture = $derived(file?.content_type.startsWith("image/"));
  // Only a file that was judged as video or sound has a duration, and is served so that it plays.
  const isPlayable = $derived(file?.duration != null);
  const facts = $derived([
    upload.copied_from
      ? t("viewer.forwardedBy", { name: session.nameOf(upload.owner) })
      : session.nameOf(upload.owner),
    formatBytes(file?.size ?? 0),
    file?.duration && formatDuration(file.duration),
    isPicture && `${file?.width} × ${file?.height}`,
  ]);
  const otherSpaces = $derived(session.user.spaces.filter((id) => id !== upload.space));
  let action = $state<Action | "takeDown">();
  let isForwarding = $state(false);
  const dialog = $derived({
    upload,
    refresh: () => refresh().then(onclose),
    onclose: () => (action = undefined),
  });
</script>

<Modal label={t("viewer.label")} {onclose}>
  <div class="viewer">
    <div class="row padded">
      <div class="grow">
        <h2><bdi class="name" title={upload.name}>{upload.name}</bdi></h2>
        <p class="muted">{facts.filter(Boolean).join(" · ")}</p>
      </div>
      <button class="icon" aria-label={t("common.close")} onclick={onclose}><X /></button>
    </div>
    {#if isPlayable}<Player {upload} />{:else}
      <div class="picture">
        <Picture
          src={isPicture ? file?.url : file?.thumbnail_url}
          placeholder={file?.placeholder}
          alt={upload.name ?? ""}
          fit="scale-down"
        />
      </div>{/if}
    <div class="row wrap padded">
      <FileLink class="button" {upload} urlIn={(each) => each.file?.url}>
        <Download />{isPicture ? t("viewer.fullSize") : t("common.download")}
      </FileLink>
      {#if otherSpaces.length > 0 && !isSuspended}<button onclick={() => (isForwarding = true)}>
          <ForwardIcon />{t("forward.verb")}
        </button>{/if}
      <span class="grow"></span>
      {#if session.moderates(upload)}
        <button class="danger" onclick={() => (action = "takeDown")}><Ban />{t("takeDown.verb")}</button>
      {/if}
      {#if upload.owner === session.user.id}
        <button class="danger" onclick={() => (action = "delete")}><Trash />{t("common.delete")}</button>
      {:else if !isSuspended}
        <button onclick={() => (action = "report")}><Flag />{t("report.verb")}</button>
      {/if}
    </div>
  </div>
</Modal>
{#if action === "takeDown"}<TakeDown {...dialog} />{:else if action}<FileAction {action} {...dialog} />{/if}
{#if isForwarding}<Forward {upload} spaces={otherSpaces} onclose={() => (isForwarding = false)} />{/if}

<style>
  .viewer {
    width: 56rem;
    max-width: 100%;
  }
  .picture {
    height: min(60vh, 90vw);
    font-size: 4rem;
  }
</style>
