import type { OutboxItem, Stage, Upload } from "airlock-client";
import { explain, formatBytes, problemText, statusLabel, type Label } from "../lib/words";

const LABELS: Record<Stage, Label> = {
  queued: statusLabel("pending"),
  sending: statusLabel("uploading"),
  retrying: { text: "Reconnecting", tone: "warn" },
  offline: { text: "Offline", tone: "warn" },
  paused: statusLabel("paused"),
  elsewhere: { text: "Uploading elsewhere", tone: "busy" },
  interrupted: { text: "Unfinished", tone: "plain" },
  checking: statusLabel("processing"),
  cancelling: { text: "Cancelling", tone: "warn" },
  cancelled: { text: "Cancelled", tone: "plain" },
  failed: statusLabel("failed"),
  review: statusLabel("review"),
  rejected: statusLabel("rejected"),
  approved: statusLabel("approved"),
};

const UNCLEAN = "It may still hold hidden details, such as its author or where a photo was taken.";
const isUnclean = (upload?: Upload | null) => upload?.file?.stripped === false && !upload.document_key;

/** Whether a published file is news enough to keep its row until the member has seen it. */
export const needsNotice = ({ cancelTooLate, upload }: OutboxItem): boolean =>
  cancelTooLate || (!upload?.copied_from && (upload?.moderation?.by === "moderator" || isUnclean(upload)));

export function labelOf({ stage, task, upload, cancelTooLate }: OutboxItem): Label {
  if (stage === "retrying" && task?.state.limitedUntil) return { text: "Hourly limit", tone: "warn" };
  if (stage === "checking" && upload?.delayed) return { text: "Delayed", tone: "warn" };
  if (stage === "approved" && cancelTooLate) return { text: "Already shared", tone: "warn" };
  if (stage === "elsewhere" && upload?.status === "paused")
    return { text: "Paused elsewhere", tone: "plain" };
  return LABELS[stage];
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
  const sent = `${formatBytes(bytes)} of ${formatBytes(size)}`;
  switch (stage) {
    case "queued":
    case "sending":
    case "paused":
      return sent;
    case "retrying":
      if (task?.state.limitedUntil) {
        const time = new Date(task.state.limitedUntil).toLocaleTimeString([], { timeStyle: "short" });
        return `You have sent many files in the last hour. This one will go by itself at ${time}, if the page stays open.`;
      }
      return `${sent}. It will carry on by itself when the server answers.`;
    case "offline":
      return `${sent}. It will carry on when you are back online.`;
    case "elsewhere":
      return chosenHere
        ? "Another tab is sending it."
        : "It was started on another device. If it has stopped, choose the same file again there.";
    case "interrupted":
      return `Choose the same file again to send ${bytes > 0 ? "the rest" : "it"}.`;
    case "checking":
      return upload?.delayed
        ? "The automatic check is unavailable just now. Your file is safe, and will go through by itself."
        : "It has arrived. The group sees it once it is approved.";
    case "cancelling":
      return "Waiting for the server to confirm. Until then, the file could still be shared.";
    case "cancelled":
      return "It was cancelled in another tab or on another device.";
    case "approved": {
      if (cancelTooLate)
        return "It was shared before your cancel arrived, and the group can see it. Delete it to take it back.";
      const shared =
        upload?.moderation?.by === "moderator"
          ? "A moderator approved it, and the group can see it."
          : "The group can see it.";
      return isUnclean(upload) ? `${shared} ${UNCLEAN}` : shared;
    }
    case "failed":
    case "review":
    case "rejected":
      if (error?.code === "too_large") return `This file is ${formatBytes(size)}, which is too large.`;
      return error ? problemText(error) : upload ? explain(upload) : "";
  }
}
