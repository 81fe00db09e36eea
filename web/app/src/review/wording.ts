import type { HistoryEntry, Upload } from "airlock-client";
import type { Session } from "../lib/session.svelte";
import { count, reasonText, statusLabel, type Label } from "../lib/words";

const ACTIONS: Record<string, Label> = {
  created: { text: "Created", tone: "plain" },
  shared: { text: "Sharing changed", tone: "plain" },
  appealed: { text: "Appealed", tone: "warn" },
  approved: { text: "Approved", tone: "good" },
  rejected: { text: "Rejected", tone: "bad" },
  blocked: { text: "Blocked", tone: "bad" },
  blocked_copy: { text: "Blocked as a copy", tone: "bad" },
  rejected_copy: { text: "Taken down with its source", tone: "bad" },
};

export const actionLabel = (action: string, status: string): Label => ACTIONS[action] ?? statusLabel(status);

export const caseLabel = ({ status, review }: Upload): Label =>
  status === "approved" && review?.since ? { text: "Reported", tone: "warn" } : statusLabel(status);

export const titleOf = ({ name }: Upload): string => name ?? "A deleted file";

/** Say in a few words why a file is listed. */
export function summaryOf({ status, review, moderation }: Upload): string {
  if (status === "rejected") return reasonText(moderation) || "Rejected by a moderator";
  return review?.report_count ? count(review.report_count, "report") : reasonText(moderation);
}

/** Say who decided what. */
export function describeDecision({ action, actor }: HistoryEntry, session: Session): string {
  const who = actor === session.user.id ? "You" : actor ? session.nameOf(actor) : "A moderator of the site";
  if (action === "rejected_copy") return `${who} took down the file that it was forwarded from.`;
  return action === "blocked_copy" ? `${who} blocked another copy of it.` : `${who} ${action} it.`;
}
