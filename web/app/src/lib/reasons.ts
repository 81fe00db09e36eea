/** The reasons that a person can give for a rejection, a suspension or a report. */
import { reasonText, type Reason } from "airlock-client";
import { byCode, chosen } from "./i18n";

/** Each has the key that chooses it in the console. */
export const REASON_KEYS: Record<Reason, string> = {
  spam: "1",
  scam: "2",
  harassment: "3",
  privacy: "4",
  copyright: "5",
  illegal: "6",
  hate: "7",
  sexual: "8",
  violence: "9",
  self_harm: "0",
  other: "-",
};

export const REASONS = Object.keys(REASON_KEYS) as Reason[];

export const asReason = (code?: string | null): Reason | undefined => REASONS.find((each) => each === code);

/** Return a reason in as few words as a menu needs. */
export const reasonName = (code: string): string =>
  byCode("reason", code) ?? byCode("category", code) ?? reasonText(code, chosen.current.language);
