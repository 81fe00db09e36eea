import type { HistoryEntry, Upload } from "airlock-client";
import { byCode, sentences, t, withStop } from "../lib/i18n";
import { reasonName } from "../lib/reasons";
import type { Session } from "../lib/session.svelte";
import { reasonText, statusLabel, type Label, type Tone } from "../lib/words";
import type { Verdict } from "./decisions";

const ACTION_TONES: Record<string, Tone> = {
  appealed: "warn",
  approved: "good",
  rejected: "bad",
  blocked: "bad",
  blocked_copy: "bad",
  rejected_copy: "bad",
  taken_down: "bad",
  takedown_undone: "good",
};

/** The history's actions at which a moderator tells the owner why. */
export const REJECTIONS = ["rejected", "blocked", "taken_down"];

/** The history's actions that are a person's decision, and how each is told to a colleague. */
export const DECISIONS = {
  approved: "decision.approved",
  rejected: "decision.rejected",
  blocked: "decision.blocked",
  blocked_copy: "decision.blockedCopy",
  rejected_copy: "decision.rejectedCopy",
  taken_down: "decision.takenDown",
  takedown_undone: "decision.takedownUndone",
} as const;

/** An action that has no words of its own is shown as the status that it led to. */
export function actionLabel(action: string, status: string): Label {
  const text = byCode("action", action);
  return text ? { text, tone: ACTION_TONES[action] ?? "plain" } : statusLabel(status);
}

/** Say what a step of the history came to, where its action leaves that open. */
export function outcomeOf({ action, status, moderation }: HistoryEntry): string {
  const isKeptBack = status === "review" || status === "rejected";
  const reason = isKeptBack && reasonText(moderation);
  if (action === "rescanned" || action === "takedown_undone")
    return sentences(withStop(statusLabel(status).text), reason && withStop(reason));
  return reason && (REJECTIONS.includes(action) || moderation?.reason === "reported") ? withStop(reason) : "";
}

export const isHiddenByReports = ({ status, moderation }: Upload): boolean =>
  status === "review" && moderation?.reason === "reported";

/** Return the reason that a file keeps if its rejection names none. An appeal hides the one that it is against. */
export const keptReasonOf = ({ moderation }: Upload): string =>
  moderation?.reason === "appealed" ? t("case.firstReason") : reasonName(moderation?.reason ?? "other");

export function caseLabel({ status, review }: Upload): Label {
  if (review?.appeal) return actionLabel("appealed", status);
  return status === "approved" && review?.since
    ? { text: t("case.reported"), tone: "warn" }
    : statusLabel(status);
}

export const titleOf = ({ name }: Upload): string => name ?? t("case.deletedFile");

/** Return what a verdict's button says for this file. */
export function verdictName(verdict: Verdict, { status }: Upload): string {
  if (verdict !== "approved") return t(verdict === "blocked" ? "case.block" : "case.reject");
  if (status === "deleted") return t("case.dismiss");
  return t(status === "rejected" ? "case.restore" : "case.approve");
}

/** Say in a few words why a file is listed. An appeal goes first, since any reports came before it. */
export function summaryOf(upload: Upload): string {
  const { status, review, moderation } = upload;
  if (review?.appeal) return t("action.appealed");
  if (status === "rejected") return reasonText(moderation) || t("action.rejected");
  if (review && isHiddenByReports(upload)) return t("list.hidden", { count: review.report_count });
  return review?.report_count ? t("list.reports", { count: review.report_count }) : reasonText(moderation);
}

/** Say who decided what. */
export function describeDecision({ action, actor }: HistoryEntry, session: Session): string {
  const name = actor ? session.nameOf(actor) : t("decision.siteModerator");
  const who = actor === session.user.id ? t("decision.you") : name;
  return t(DECISIONS[action as keyof typeof DECISIONS], { who });
}
