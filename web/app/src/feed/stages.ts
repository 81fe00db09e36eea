import type { OutboxItem, Stage, Upload } from "airlock-client";
import { formatBytes, formatDate } from "../lib/formats";
import { sentences, t, type PlainKey } from "../lib/i18n";
import { problemText } from "../lib/problems";
import { explain, statusLabel, type Label, type Tone } from "../lib/words";

const label = (key: PlainKey, tone: Tone): Label => ({ text: t(key), tone });

const LABELS: Record<Stage, () => Label> = {
  queued: () => statusLabel("pending"),
  sending: () => statusLabel("uploading"),
  retrying: () => label("stage.retrying", "warn"),
  offline: () => label("connection.offline", "warn"),
  paused: () => statusLabel("paused"),
  elsewhere: () => label("stage.elsewhere", "busy"),
  interrupted: () => label("stage.interrupted", "plain"),
  checking: () => statusLabel("processing"),
  cancelling: () => label("stage.cancelling", "warn"),
  cancelled: () => label("stage.cancelled", "plain"),
  failed: () => statusLabel("failed"),
  review: () => statusLabel("review"),
  rejected: () => statusLabel("rejected"),
  approved: () => statusLabel("approved"),
};

const isUnclean = (upload?: Upload | null) => upload?.file?.stripped === false && !upload.document_key;

/** Whether a published file is news enough to keep its row until the member has seen it. */
export const needsNotice = ({ cancelTooLate, upload }: OutboxItem): boolean =>
  cancelTooLate || (!upload?.copied_from && (upload?.moderation?.by === "moderator" || isUnclean(upload)));

export function labelOf({ stage, task, upload, cancelTooLate }: OutboxItem): Label {
  if (stage === "retrying" && task?.state.limitedUntil) return label("stage.limited", "warn");
  if (stage === "checking" && upload?.delayed) return label("stage.delayed", "warn");
  if (stage === "approved" && cancelTooLate) return label("stage.alreadyShared", "warn");
  if (stage === "elsewhere" && upload?.status === "paused") return label("stage.pausedElsewhere", "plain");
  return LABELS[stage]();
}

export function detailOf({
  stage,
  task,
  upload,
  error,
  bytes,
  size,
  chosenHere,
  cancelTooLate,
}: OutboxItem): string {
  const sent = t("row.sent", { sent: formatBytes(bytes), size: formatBytes(size) });
  switch (stage) {
    case "queued":
    case "sending":
    case "paused":
      return sent;
    case "retrying":
      return task?.state.limitedUntil
        ? t("row.limited", { time: formatDate(task.state.limitedUntil, { timeStyle: "short" }) })
        : t("row.retrying", { sent });
    case "offline":
      return t("row.offline", { sent });
    case "elsewhere":
      return t(chosenHere ? "row.otherTab" : "row.otherDevice");
    case "interrupted":
      return t(bytes > 0 ? "row.chooseForRest" : "row.chooseAgain");
    case "checking":
      return t(upload?.delayed ? "row.delayed" : "row.checking");
    case "cancelling":
      return t("row.cancelling");
    case "cancelled":
      return t("row.cancelledElsewhere");
    case "approved":
      if (cancelTooLate) return t("row.cancelTooLate");
      return sentences(
        t(upload?.moderation?.by === "moderator" ? "row.approvedByModerator" : "row.approved"),
        isUnclean(upload) && t("row.unclean"),
      );
    case "failed":
    case "review":
    case "rejected":
      if (error?.code === "too_large") return t("row.tooLarge", { size: formatBytes(size) });
      return error ? problemText(error) : upload ? explain(upload) : "";
  }
}
