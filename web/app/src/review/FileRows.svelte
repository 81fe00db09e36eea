<!-- @component Files by name, with no picture. One that the moderator may decide opens as a case. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import { byCode } from "../lib/i18n";
  import { reasonText } from "../lib/words";
  import Badge from "../ui/Badge.svelte";
  import Time from "../ui/Time.svelte";
  import { caseLabel, titleOf } from "./wording";

  const JUDGED = ["approved", "review", "rejected"];

  const { label, files, onopen }: { label: string; files: Upload[]; onopen: (upload: Upload) => void } =
    $props();
</script>

<ul class="panel divided" aria-label={label}>
  {#each files as upload (upload.id)}
    {const { status, review, moderation, space, visibility, created_at } = $derived(upload)}
    <li class="row">
      <div class="grow">
        {#if review && JUDGED.includes(status)}
          <button class="link" onclick={() => onopen(upload)}>
            <bdi class="name">{titleOf(upload)}</bdi>
          </button>
        {:else}<bdi class="name">{titleOf(upload)}</bdi>{/if}
        <p class="muted">
          <bdi>{visibility === "space" ? space : byCode("visibility", visibility)}</bdi> · <Time
            at={created_at}
          />
          {#if status !== "approved" && moderation?.reason}· {reasonText(moderation)}{/if}
        </p>
      </div>
      <Badge {...caseLabel(upload)} />
    </li>
  {/each}
</ul>

<style>
  li {
    padding: 0.55rem 1rem;
  }
</style>
