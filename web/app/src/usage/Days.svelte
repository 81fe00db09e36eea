<!-- @component The plots of some days' counts. -->
<script lang="ts">
  import type { UsageDay } from "airlock-client";
  import { formatBytes, formatDollars, formatNumber, formatShare } from "../lib/formats";
  import { t } from "../lib/i18n";
  import { barsOf, totalsOf } from "./figures";
  import Plot from "./Plot.svelte";
  import Reasons from "./Reasons.svelte";

  const { days }: { days: UsageDay[] } = $props();
  const bars = $derived(barsOf(days));
  const { uploads, bytes, approved, held, rejected, shareHeld, cost } = $derived(totalsOf(days));
</script>

<Plot
  title={t("usage.uploads")}
  summary={t("usage.uploadsSummary", { count: uploads, size: formatBytes(bytes) })}
  series={[{ name: t("account.files"), tone: "busy", of: (bar) => bar.uploads }]}
  format={formatNumber}
  {bars}
/>
<Plot
  title={t("usage.cost")}
  summary={t("usage.costSummary", { cost: formatDollars(cost) })}
  series={[{ name: t("usage.cost"), tone: "busy", of: (bar) => bar.cost }]}
  format={formatDollars}
  {bars}
/>
<Plot
  title={t("usage.verdicts")}
  summary={t("usage.verdictsSummary", { approved, held, rejected })}
  series={[
    { name: t("status.approved"), tone: "good", of: (bar) => bar.approved },
    { name: t("usage.held"), tone: "warn", of: (bar) => bar.held },
    { name: t("status.rejected"), tone: "bad", of: (bar) => bar.rejected },
  ]}
  format={formatNumber}
  {bars}
/>
<Plot
  title={t("usage.waited")}
  summary={shareHeld === null
    ? t("usage.noUploads")
    : t("usage.waitedSummary", { share: formatShare(shareHeld) })}
  series={[{ name: t("usage.held"), tone: "warn", of: (bar) => bar.shareHeld }]}
  format={formatShare}
  {bars}
/>
<Reasons {days} />
