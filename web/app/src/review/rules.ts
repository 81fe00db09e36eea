import type { Policy, PolicyChange } from "airlock-client";
import { CATEGORIES, KINDS, type Kind } from "../lib/words";
import { mergeWords, wordsIn } from "./merging";

const MEGABYTE = 1024 ** 2;
const ALL_KINDS = Object.keys(KINDS) as Kind[];
const FIELDS = {
  hold_all: "whether every file is held",
  hold_qr_codes: "whether QR codes are held",
  review_severity: "what is held",
  reject_severity: "what is rejected",
  kinds: "the kinds of file",
  max_bytes: "the largest file",
} as const;

type Severity = Policy["review_severity"];
/** The key "" is for a threshold that covers every category. Null leaves a category to the site. */
type Thresholds = Record<string, number | null>;

/** A policy as its form holds it. */
export interface RulesDraft {
  holdAll: boolean;
  holdQrCodes: boolean;
  review: Thresholds;
  reject: Thresholds;
  kinds: Kind[];
  megabytes: number | null;
  words: string;
}

export function draftOf(policy: Policy): RulesDraft {
  const severities = [policy.review_severity, policy.reject_severity];
  const named = severities.flatMap((each) => (typeof each === "object" ? Object.keys(each ?? {}) : []));
  const thresholds = (severity: Severity): Thresholds => ({
    ...Object.fromEntries(["", ...Object.keys(CATEGORIES), ...named].map((category) => [category, null])),
    ...(typeof severity === "number" ? { "": severity } : severity),
  });
  return {
    holdAll: Boolean(policy.hold_all),
    holdQrCodes: Boolean(policy.hold_qr_codes),
    review: thresholds(policy.review_severity),
    reject: thresholds(policy.reject_severity),
    kinds: (policy.kinds as Kind[] | null) ?? ALL_KINDS,
    megabytes: policy.max_bytes && policy.max_bytes / MEGABYTE,
    words: policy.words?.join("\n") ?? "",
  };
}

/** Return the change that turns the policy that was read into the draft. */
export function policyOf(draft: RulesDraft, base: Policy): PolicyChange {
  const { holdAll, holdQrCodes, review, reject, kinds, megabytes, words } = draft;
  return {
    hold_all: holdAll,
    hold_qr_codes: holdQrCodes,
    review_severity: severityOf(review),
    reject_severity: severityOf(reject),
    kinds: kinds.length === ALL_KINDS.length ? null : ALL_KINDS.filter((kind) => kinds.includes(kind)),
    max_bytes: megabytes === null ? null : Math.round(megabytes * MEGABYTE),
    words: wordsIn(words, base.words ?? []),
    version: base.version,
  };
}

/** Apply this moderator's changes to a colleague's rules. Where both have changed one, theirs stands. */
export function mergeRules(read: Policy, draft: RulesDraft, saved: Policy) {
  const [base, mine] = [policyOf(draftOf(read), read), policyOf(draft, read)];
  const theirs = policyOf(draftOf(saved), saved);
  const words = mergeWords({ base: base.words ?? [], mine: mine.words ?? [], theirs: theirs.words ?? [] });
  const [merged, clashes] = [{ ...saved, words }, [] as string[]];
  for (const field of Object.keys(FIELDS) as (keyof typeof FIELDS)[]) {
    const [before, ours, other] = [base, mine, theirs].map((each) => JSON.stringify(each[field]));
    if (other === before) Object.assign(merged, { [field]: mine[field] });
    else if (ours !== before && ours !== other) clashes.push(FIELDS[field]);
  }
  return { draft: draftOf(merged), clashes };
}

function severityOf({ "": general, ...byCategory }: Thresholds): Severity {
  const chosen = Object.entries(byCategory).filter((entry): entry is [string, number] => entry[1] !== null);
  return general ?? (chosen.length > 0 ? Object.fromEntries(chosen) : null);
}
