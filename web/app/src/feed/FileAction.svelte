<script lang="ts" module>
  import type { Airlock, Reason, Upload } from "airlock-client";
  import { t } from "../lib/i18n";

  async function reportOutcome(airlock: Airlock, { id }: Upload): Promise<string> {
    const report = (await airlock.get(id).catch(() => undefined))?.own_report;
    if (report === "reviewed") return t("report.reviewed");
    return report === "open" ? t("report.open") : t("report.sent");
  }

  const actions = () => ({
    delete: {
      title: t("delete.title"),
      detail: t("delete.detail"),
      verb: t("common.delete"),
      done: t("common.deleted"),
      run: (airlock: Airlock, { id }: Upload) => airlock.delete(id),
    },
    report: {
      title: t("report.title"),
      detail: t("report.detail"),
      field: t("report.field"),
      verb: t("report.send"),
      done: reportOutcome,
      run: (airlock: Airlock, { id }: Upload, reason: string, category?: Reason) =>
        airlock.report(id, reason, category),
    },
    appeal: {
      title: t("appeal.title"),
      detail: t("appeal.detail"),
      field: t("appeal.field"),
      verb: t("appeal.send"),
      done: t("appeal.sent"),
      run: (airlock: Airlock, { id }: Upload, message: string) => airlock.appeal(id, message),
    },
  });
  export type Action = keyof ReturnType<typeof actions>;
</script>

<script lang="ts">
  import { untrack } from "svelte";
  import { reasonName, REASONS } from "../lib/reasons";
  import { getSession } from "../lib/session.svelte";
  import Ask from "../ui/Ask.svelte";

  interface Props {
    action: Action;
    upload: Upload;
    refresh: () => Promise<unknown>;
    onclose: () => void;
  }
  const { action, upload, refresh, onclose }: Props = $props();
  const { airlock } = getSession();
  // A dialog is about one thing for as long as it is open, and its action can outlast it.
  const { run, done, ...wording } = untrack(() => actions()[action]);
  const confirmation =
    typeof done === "string"
      ? done
      : done.bind(
          null,
          airlock,
          untrack(() => upload),
        );
  let category = $state<Reason>();
</script>

<Ask
  {...wording}
  done={confirmation}
  action={(message) => run(airlock, upload, message, category).then(refresh)}
  {onclose}
>
  {#if action === "report"}
    <label class="stack tight">
      {t("report.category")}
      <select bind:value={category}>
        <option value={undefined}>{t("report.noCategory")}</option>
        {#each REASONS as each (each)}<option value={each}>{reasonName(each)}</option>{/each}
      </select>
    </label>
  {/if}
</Ask>
