/** What a rejection tells the owner if the moderator chooses no reason. */
import type { Reason, Upload } from "airlock-client";
import { asReason, REASONS } from "../lib/reasons";

// These say why a person had to look, and not what is wrong with the file.
const NO_FAULT = [
  "held_for_review",
  "not_scanned",
  "partly_checked",
  "reported",
  "service_unavailable",
  "space_policy",
  "unchecked_sound",
  "unscannable",
];

/** Whether a rejection that names no reason is enough, since the file keeps the one that it has. */
export function keepsItsReason({ status, moderation }: Upload): boolean {
  if (status === "rejected" || status === "deleted") return true;
  return status === "review" && !!moderation?.reason && !NO_FAULT.includes(moderation.reason);
}

/** Return the category that most of a file's reports name, or else the one for which it is kept back. */
export function likelyReason({ review, moderation }: Upload): Reason | undefined {
  const votes = (reason: Reason) => review?.reports.filter(({ category }) => category === reason).length ?? 0;
  const named = [...REASONS.filter(votes).sort((a, b) => votes(b) - votes(a)), asReason(moderation?.reason)];
  return named.find((reason) => reason !== "other");
}
