<!-- @component What a moderator must know before deciding: what has happened meanwhile, and what bars the file. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { formatList } from "../lib/formats";
  import { sentences, t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Message from "../ui/Message.svelte";
  import type { OpenCase } from "./open-case.svelte";
  import { isHiddenByReports } from "./wording";

  const { file, onblocked }: { file: OpenCase; onblocked: (upload: Upload) => void } = $props();
  const session = getSession();
  const upload = $derived(file.upload);
  const block = $derived(upload.review?.block);
  const resembles = $derived(upload.review?.resembles);
  const matches = $derived(upload.review?.matches ?? []);

  const news = $derived.by(() => {
    const { outcome, latest } = file;
    if (file.deciding) return undefined;
    if (outcome)
      return upload.review?.since && latest?.review?.since ? outcome : sentences(t("notice.left"), outcome);
    if (file.loading) return undefined;
    if (file.hasNewVersion) return t("notice.changed");
    if (file.hasNewReports) return t("notice.newReport");
  });
</script>

{#if news}
  <div class="notice row wrap tinted" data-tone="warn" role="alert">
    <p>{news}</p>
    {#if file.latest}<button onclick={() => file.catchUp()}>
        {t("notice.showChanges")}<kbd>C</kbd>
      </button>{/if}
  </div>
{/if}
{#if block}
  <div class="notice row wrap tinted" data-tone="bad">
    <p>
      <Message
        key={block.is_list
          ? "notice.blockedByList"
          : block.upload_id === upload.id
            ? "notice.blocked"
            : "notice.blockedCopy"}
        values={{ who: block.by ? session.nameOf(block.by) : t("decision.aModerator") }}
      />
    </p>
    <button onclick={() => onblocked(upload)}>{t("notice.goToEntry")}</button>
  </div>
{/if}
{#if resembles && !block}
  {const entry = $derived(t(resembles.is_list ? "notice.listedPicture" : "notice.blockedFile"))}
  <div class="notice row wrap tinted" data-tone="warn">
    <p>
      {#if resembles.note}<Message
          key="notice.resemblesWithNote"
          values={{ entry, note: resembles.note }}
        />{:else}{t("notice.resembles", { entry })}{/if}
    </p>
    <button onclick={() => onblocked(upload)}>{t("notice.goToEntry")}</button>
  </div>
{/if}
{#if upload.review?.stripped === false && upload.status !== "deleted"}
  <p class="notice tinted" data-tone="warn">
    {t("notice.unclean")}
  </p>
{/if}
{#if matches.length > 0}
  <p class="notice tinted" data-tone="warn">
    <Message key="notice.found" values={{ words: formatList(matches) }} />
  </p>
{/if}
{#if upload.copied_from && session.can("moderator")}<p class="muted">{t("notice.copy")}</p>{/if}
{#if isHiddenByReports(upload)}<p class="muted">{t("notice.hidden")}</p>{/if}
{#if upload.status === "review" && !session.can("moderator")}
  <p class="muted">{t("notice.groupOnly")}</p>
{:else if upload.status === "deleted"}
  <p class="muted">
    {t("notice.deleted")}
  </p>
{:else if upload.status === "rejected"}
  <p class="muted">{t("notice.rejected")}</p>
{:else if upload.status === "approved" && !upload.review?.since}
  <p class="muted">{t("notice.approved")}</p>
{/if}

<style>
  .notice {
    padding: 0.5rem 0.5rem 0.5rem 1rem;
    border-radius: var(--radius);
    font-size: 0.93rem;
    overflow-wrap: anywhere;
  }
  .notice p {
    flex: 1 1 13rem;
  }
</style>
