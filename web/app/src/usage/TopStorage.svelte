<!-- @component The users or the groups that store the most. -->
<script lang="ts">
  import Download from "@lucide/svelte/icons/download";
  import { formatBytes, formatNumber } from "../lib/formats";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";
  import Problem from "../ui/Problem.svelte";
  import { download, holdersAsCsv } from "./csv";

  const { by, onowner }: { by: "owner" | "space"; onowner?: (owner: string) => void } = $props();
  const session = getSession();
  const title = $derived(t(by === "owner" ? "usage.topOwners" : "usage.topSpaces"));
  let top = $derived(session.airlock.topStorage({ by }));
</script>

<section class="panel padded stack tight" aria-label={title}>
  <h2>{title}</h2>
  {#await top}
    <p class="muted">{t("common.loading")}</p>
  {:then list}
    {#if list.items.length > 0}
      <table aria-label={title}>
        <thead>
          <tr>
            <th scope="col">{t(by === "owner" ? "usage.user" : "common.group")}</th>
            <th scope="col">{t("account.bytes")}</th>
            <th scope="col">{t("account.files")}</th>
          </tr>
        </thead>
        <tbody>
          {#each list.items as { id, bytes, files } (id)}
            <tr>
              <th scope="row">
                {#if onowner}
                  <button class="link" onclick={() => onowner(id)}><bdi>{session.nameOf(id)}</bdi></button>
                {:else}<bdi>{id}</bdi>{/if}
              </th>
              <td>{formatBytes(bytes)}</td>
              <td>{formatNumber(files)}</td>
            </tr>
          {/each}
        </tbody>
      </table>
      <div>
        <button onclick={() => download(`airlock-top-${by}s.csv`, holdersAsCsv(by, list))}>
          <Download />{t("usage.download")}
        </button>
      </div>
    {:else}
      <p class="muted">{t("usage.nothingStored")}</p>
    {/if}
  {:catch error}
    <Problem {error} onretry={() => (top = session.airlock.topStorage({ by }))} />
  {/await}
</section>
