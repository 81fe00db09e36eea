/** Words for the API's statuses, categories, kinds and reasons. */
import { delayText, reasonText as wordReason, type Upload } from "airlock-client";
import { formatBytes } from "./formats";
import { byCode, chosen, sentences, t, withStop } from "./i18n";
import { problemText } from "./problems";

export type Tone = "good" | "warn" | "bad" | "busy" | "plain";
export interface Label {
  text: string;
  tone: Tone;
}

export const CATEGORIES = ["hate", "self_harm", "sexual", "violence"];
export const KINDS = ["image", "video", "audio", "text", "pdf", "office", "archive", "other"] as const;
export type Kind = (typeof KINDS)[number];

const STATUS_TONES: Record<string, Tone> = {
  uploading: "busy",
  processing: "busy",
  approved: "good",
  review: "warn",
  rejected: "bad",
  failed: "bad",
};

/** The API has no code for each of a space's rules, so they are told apart by `moderation.cause`. */
export const GROUP_RULES: [RegExp, (found: string) => string][] = [
  [/the space does not take this kind of file/, () => t("rule.kind")],
  [
    /the space takes files of up to (\S+) bytes/,
    (bytes) => t("rule.size", { size: formatBytes(Number(bytes.replaceAll(",", ""))) }),
  ],
  [/a moderator of the space has rejected the same file/, () => t("rule.rejectedBefore")],
  [
    /the space is stricter about (.+) content/,
    (name) => t("rule.stricter", { category: categoryName(name.replaceAll("-", "_")).toLowerCase() }),
  ],
  [/it has not been checked against the space's thresholds/, () => t("rule.unchecked")],
  [/it has a word that the space lists/, () => t("rule.word")],
  [/the space holds files that show a QR code/, () => t("rule.qrCode")],
  [/the space holds every file for a moderator/, () => t("rule.holdAll")],
];

/** For codes that have no wording here, since Airlock may add new ones, and for the sample groups' ids. */
export const sentenceCase = (code: string) =>
  code.charAt(0).toUpperCase() + code.slice(1).replace(/[-_]/g, " ");

export const categoryName = (category: string): string =>
  byCode("category", category) ?? sentenceCase(category);

export const kindName = (kind: string): string => byCode("kind", kind) ?? sentenceCase(kind);

export const statusLabel = (status: string): Label => ({
  text: byCode("status", status) ?? sentenceCase(status),
  tone: STATUS_TONES[status] ?? "plain",
});

/** Return which of the group's rules keeps a file back. A moderator's rejection keeps only the reason. */
export function groupRuleOf(moderation: Upload["moderation"]): string | undefined {
  if (moderation?.by !== "policy" || moderation.reason === "appealed") return undefined;
  for (const [pattern, word] of GROUP_RULES) {
    const found = pattern.exec(moderation.cause ?? "");
    if (found?.index === 0) return word(found[1] ?? "");
  }
}

export function reasonText(moderation: Upload["moderation"]): string {
  if (!moderation?.reason) return "";
  const rule = groupRuleOf(moderation);
  return rule ? t("rule.byTheGroup", { rule }) : wordReason(moderation.reason, chosen.current.language);
}

/** Why the owner's file is not in the feed. */
export function explain({ status, moderation, error, delayed }: Upload): string {
  // The upload outlasts the suspension.
  if (error?.code === "suspended") return t("explain.suspended");
  if (error) return problemText(error);
  if (delayed) return delayText(delayed, chosen.current.language);
  const message = status === "rejected" && moderation?.message;
  const reason = moderation?.reason !== "other" && reasonText(moderation);
  return sentences(
    reason && withStop(reason),
    status === "rejected" && moderation?.by === "moderator" && t("explain.rejected"),
    !!message && t("explain.message", { message }),
    status === "review" && t("explain.waiting"),
  );
}
