import { delayText, type OutboxItem, type Stage, type Upload } from "airlock-client";
import { formatBytes, formatDate } from "../lib/formats";
import { chosen, sentences, t, type PlainKey } from "../lib/i18n";
import { problemText } from "../lib/problems";
import { explain, statusLabel, type Label, type Tone } from "../lib/words";
import { isNews } from "./notices";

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
export const needsNotice = (item: OutboxItem): boolean =>
  item.cancelTooLate ||
  isNews(item) ||
  (!item.upload?.copied_from && !item.upload?.notice && isUnclean(item.upload));

export function labelOf({ stage, task, upload, cancelTooLate }: OutboxItem): Label {
  if (stage === "retrying" && task?.state.limitedUntil) return label("stage.limited", "warn");
  if (stage === "checking" && upload?.delayed === "budget") return label("stage.overBudget", "warn");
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
      return upload?.delayed ? delayText(upload.delayed, chosen.current.language) : t("row.checking");
    case "cancelling":
      return t("row.cancelling");
    case "cancelled":
      return t("row.cancelledElsewhere");
    case "approved":
      if (cancelTooLate) return t("row.cancelTooLate");
      return sentences(
        upload?.moderation?.by === "moderator" && t("row.approvedByModerator"),
        !!upload?.space && upload.visibility !== "private" && t("row.approved"),
        isUnclean(upload) && t("row.unclean"),
      );
    case "failed":
    case "review":
    case "rejected":
      if (error?.code === "too_large") return t("row.tooLarge", { size: formatBytes(size) });
      return error ? problemText(error) : upload ? explain(upload) : "";
  }
}
