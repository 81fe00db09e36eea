import type { Policy, PolicyChange } from "airlock-client";
import { CATEGORIES, KINDS, type Kind } from "../lib/words";

const MEGABYTE = 1024 ** 2;
const ALL_KINDS = Object.keys(KINDS) as Kind[];

type Severity = Policy["review_severity"];
/** The key "" is for a threshold that covers every category. Null leaves a category to the site. */
type Thresholds = Record<string, number | null>;

/** A policy as its form holds it. */
export interface RulesDraft {
  holdAll: boolean;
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
    review: thresholds(policy.review_severity),
    reject: thresholds(policy.reject_severity),
    kinds: (policy.kinds as Kind[] | null) ?? ALL_KINDS,
    megabytes: policy.max_bytes && policy.max_bytes / MEGABYTE,
    words: policy.words?.join("\n") ?? "",
  };
}

export function policyOf({ holdAll, review, reject, kinds, megabytes, words }: RulesDraft): PolicyChange {
  return {
    hold_all: holdAll,
    review_severity: severityOf(review),
    reject_severity: severityOf(reject),
    kinds: kinds.length === ALL_KINDS.length ? null : kinds,
    max_bytes: megabytes === null ? null : Math.round(megabytes * MEGABYTE),
    // Chinese, Japanese and Arabic keyboards have commas of their own.
    words: words.split(/[\n,，、،]/).flatMap((word) => word.trim() || []),
  };
}

function severityOf({ "": general, ...byCategory }: Thresholds): Severity {
  const chosen = Object.entries(byCategory).filter((entry): entry is [string, number] => entry[1] !== null);
  return general ?? (chosen.length > 0 ? Object.fromEntries(chosen) : null);
}
