<!-- @component How many files were rejected for each reason. -->
<script lang="ts">
  import type { UsageDay } from "airlock-client";
  import { formatNumber } from "../lib/formats";
  import { t } from "../lib/i18n";
  import { reasonName } from "../lib/reasons";
  import { rejectionsOf } from "./figures";

  const { days }: { days: UsageDay[] } = $props();
  const rejections = $derived(rejectionsOf(days));
  const most = $derived(rejections[0]?.[1] ?? 1);
</script>

<section class="panel padded stack tight" aria-label={t("usage.reasons")}>
  <h2>{t("usage.reasons")}</h2>
  {#if rejections.length > 0}
    <table aria-label={t("usage.reasons")}>
      <thead>
        <tr><th scope="col">{t("grounds.reason")}</th><th scope="col">{t("account.files")}</th></tr>
      </thead>
      <tbody>
        {#each rejections as [reason, count] (reason)}
          <tr>
            <th scope="row">{reasonName(reason)}<span style:width="{(100 * count) / most}%"></span></th>
            <td>{formatNumber(count)}</td>
          </tr>
        {/each}
      </tbody>
    </table>
  {:else}
    <p class="muted">{t("usage.noRejections")}</p>
  {/if}
</section>

<style>
  span {
    display: block;
    min-width: 2px;
    border-top: 0.5rem solid var(--bad);
  }
</style>
