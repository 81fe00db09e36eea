import type { Limits, Policy, PolicyChange } from "airlock-client";
import { t, type PlainKey } from "../lib/i18n";
import { Failure } from "../lib/problems";
import { CATEGORIES, KINDS, type Kind } from "../lib/words";
import { mergeWords, problemInWords, wordsIn } from "./merging";

/** With a space's id after it, the name of that space's form among the unsaved ones. */
export const RULES_FORM = "rules/";
const MEGABYTE = 1024 ** 2;
const MOST_WORDS = 500;
const LEVELS = [2, 4, 6];
const FIELDS = {
  hold_all: "clash.holdAll",
  hold_qr_codes: "clash.holdQrCodes",
  review_severity: "clash.hold",
  reject_severity: "clash.reject",
  kinds: "clash.kinds",
  max_bytes: "clash.size",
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
    ...Object.fromEntries(["", ...CATEGORIES, ...named].map((category) => [category, null])),
    ...(typeof severity === "number" ? { "": severity } : severity),
  });
  return {
    holdAll: Boolean(policy.hold_all),
    holdQrCodes: Boolean(policy.hold_qr_codes),
    review: thresholds(policy.review_severity),
    reject: thresholds(policy.reject_severity),
    kinds: (policy.kinds as Kind[] | null) ?? [...KINDS],
    megabytes: policy.max_bytes && megabytesOf(policy.max_bytes),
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
    kinds: kinds.length === KINDS.length ? null : KINDS.filter((kind) => kinds.includes(kind)),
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
  const [merged, clashes] = [{ ...saved, words }, [] as PlainKey[]];
  for (const field of Object.keys(FIELDS) as (keyof typeof FIELDS)[]) {
    const [before, ours, other] = [base, mine, theirs].map((each) => JSON.stringify(each[field]));
    if (other === before) Object.assign(merged, { [field]: mine[field] });
    else if (ours !== before && ours !== other) clashes.push(FIELDS[field]);
  }
  return { draft: draftOf(merged), clashes };
}

/** Return why the API would refuse these rules, if it would. */
export function problemInRules({ max_bytes, words }: PolicyChange, limits: Limits): Error | undefined {
  if (max_bytes != null && !(max_bytes >= 1 && max_bytes <= limits.max_upload_bytes))
    return new Failure(() => t("rules.badSize", { most: megabytesOf(limits.max_upload_bytes) }));
  return problemInWords(words ?? [], MOST_WORDS);
}

type SiteThresholds = NonNullable<Limits["thresholds"]>[string];

/** Return the usual levels that are no looser than the site's, and any other that the API has been given. */
export function levelsFor(category: string, chosen?: number | null, site?: SiteThresholds): number[] {
  const { general = Infinity, by_category = {} } = site ?? {};
  const loosest = category
    ? (by_category[category] ?? general)
    : Math.max(general, ...Object.values(by_category));
  return [...new Set([...LEVELS.filter((level) => level <= loosest), ...(chosen == null ? [] : [chosen])])];
}

/** Return the shortest number that stands for these bytes, so that 0.1 is read back as it was typed. */
export function megabytesOf(bytes: number): number {
  for (let decimals = 0; ; decimals++) {
    const megabytes = Number((bytes / MEGABYTE).toFixed(decimals));
    if (Math.round(megabytes * MEGABYTE) === bytes) return megabytes;
  }
}

function severityOf({ "": general, ...byCategory }: Thresholds): Severity {
  const chosen = Object.entries(byCategory).filter((entry): entry is [string, number] => entry[1] !== null);
  return general ?? (chosen.length > 0 ? Object.fromEntries(chosen) : null);
}
