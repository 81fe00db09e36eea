import type { Upload } from "airlock-client";

export type Tone = "good" | "warn" | "bad" | "busy" | "plain";
export interface Label {
  text: string;
  tone: Tone;
}

export const CATEGORIES: Record<string, string> = {
  hate: "Hate",
  self_harm: "Self-harm",
  sexual: "Sexual content",
  violence: "Violence",
};

export const KINDS = {
  image: "Pictures",
  video: "Videos",
  audio: "Sound",
  text: "Text",
  pdf: "PDFs",
  office: "Office files",
  archive: "Archives",
  other: "Other files",
};
export type Kind = keyof typeof KINDS;

const REASONS: Record<string, string> = {
  unscannable: "This kind of file cannot be checked automatically",
  undecodable: "The file is damaged, and could not be checked",
  partly_checked: "Too long to check in full",
  blocklist: "On the block list",
  rejected_before: "A moderator has rejected this file before",
  service_unavailable: "The automatic check was unavailable",
  appealed: "Appealed",
  held_for_review: "Files here wait for a person’s approval",
  approved_before: "A moderator has approved this file before",
  unchecked_sound: "Its sound could not be checked automatically",
  malware: "It contains a virus or other harmful software",
  similar_to_blocked: "It looks like a file on the block list",
  word_list: "It has a word that is not allowed here",
  qr_code: "It shows a QR code",
  not_scanned: "It could not be scanned for viruses in full",
  trusted: "An admin has vouched for it",
  kind_not_allowed: "This kind of file is not allowed here",
  space_policy: "This group’s rules held it",
  other: "Rejected by a moderator",
};

const NOT_AS_SENT = "The file did not arrive intact. Please send it again.";
const NOT_WORKING = "The server is having trouble. Please try again in a moment.";

/** The API words these for developers, in bytes, versions and tokens. */
const PROBLEMS: Record<string, string> = {
  too_large: "The file is too large.",
  empty_file: "The file is empty.",
  quota_exceeded: "There is no room for it. Delete some of your files, and send it again.",
  rate_limited: "You have done that too often in the last hour. Please try again later.",
  source_withdrawn: "The file was deleted or taken down before it could be forwarded.",
  kind_not_allowed: `${REASONS.kind_not_allowed}.`,
  image_too_large: "The picture has too many pixels. Send a smaller copy.",
  expired: "It was left unfinished for too long. Choose the file again to send it.",
  size_mismatch: NOT_AS_SENT,
  checksum_mismatch: NOT_AS_SENT,
  invalid_blob: NOT_AS_SENT,
  parts_missing: NOT_AS_SENT,
  processing_failed: "Something went wrong while it was being checked. Please send it again.",
  stale_version: "The file has just changed. Look at it again, and then decide.",
  not_found: "The file is no longer there.",
  unauthorized: "You have been signed out. Please sign in again.",
  token_failed: "Your sign-in could not be confirmed. Check your connection, or sign in again.",
  forbidden: "You are not allowed to do that.",
  storage: NOT_WORKING,
  unavailable: NOT_WORKING,
  internal_error: NOT_WORKING,
  bad_response: NOT_WORKING,
};

/** Words a failure for a member. */
export const problemText = ({ code = "", message }: { code?: string; message: string }): string =>
  PROBLEMS[code] ?? message;

/** The same failure, worded for a member. */
export const plainError = (error: Error): Error => new Error(problemText(error));

const STATUSES: Record<string, Label> = {
  pending: { text: "Waiting", tone: "plain" },
  uploading: { text: "Uploading", tone: "busy" },
  paused: { text: "Paused", tone: "plain" },
  processing: { text: "Checking", tone: "busy" },
  approved: { text: "Approved", tone: "good" },
  review: { text: "In review", tone: "warn" },
  rejected: { text: "Rejected", tone: "bad" },
  failed: { text: "Failed", tone: "bad" },
};

/** For ids and codes that have no wording here: Airlock may add new ones. */
export const sentenceCase = (code: string) =>
  code.charAt(0).toUpperCase() + code.slice(1).replace(/[-_]/g, " ");

export const statusLabel = (status: string): Label =>
  STATUSES[status] ?? { text: sentenceCase(status), tone: "plain" };

/** Whether `cause` names what the group has against the file. A moderator's rejection keeps only the reason. */
export const isByTheGroup = (moderation: Upload["moderation"]): boolean =>
  moderation?.by === "policy" &&
  (moderation.reason === "space_policy" ||
    (moderation.reason === "rejected_before" && Boolean(moderation.cause?.includes("the space"))));

export function reasonText(moderation: Upload["moderation"]): string {
  const reason = moderation?.reason;
  if (!reason) return "";
  if (isByTheGroup(moderation))
    return `By this group’s rules: ${moderation.cause?.replace("the space", "the group")}`;
  return reason in CATEGORIES
    ? `Flagged for ${CATEGORIES[reason]?.toLowerCase()}`
    : (REASONS[reason] ?? sentenceCase(reason));
}

/** Why the owner's file is not in the feed. */
export function explain({ status, moderation, error }: Upload): string {
  if (error) return problemText(error);
  const byModerator = status === "rejected" && moderation?.by === "moderator";
  const sentences = [
    moderation?.reason !== "other" && reasonText(moderation),
    byModerator && "A moderator rejected it",
    status === "review" && "A moderator will decide",
  ];
  return sentences.flatMap((sentence) => (sentence ? `${sentence}.` : [])).join(" ");
}

export function formatBytes(bytes: number): string {
  const units = ["bytes", "KB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const amount = bytes / 1024 ** power;
  return `${amount.toLocaleString("en", { maximumFractionDigits: amount < 10 ? 1 : 0 })} ${units[power]}`;
}

/** As a player shows it: 0:07, 12:30 or 1:02:03. */
export function formatDuration(seconds: number): string {
  const clock = new Date(Math.max(1, Math.round(seconds)) * 1000).toISOString().slice(11, 19);
  return clock.replace(/^(00:)?0?/, "");
}

export const count = (amount: number, noun: string) => `${amount} ${noun}${amount === 1 ? "" : "s"}`;
