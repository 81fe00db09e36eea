/** The usage as CSV, exactly as `airlock usage --csv` writes it. */
import type { TopStorage, UsageDay } from "airlock-client";
import { REASONS } from "../lib/reasons";
import { rejectionsOf, sum } from "./figures";

// Of the texts that start with a letter, a spreadsheet converts only such as TRUE, mar1 and June-2.
const TRUTH_OR_DATE =
  /^((true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s./-]*\p{Nd})/iu;
// Excel needs it to read the file as UTF-8.
const BYTE_ORDER_MARK = "\ufeff";

/** Quotes a text, with an apostrophe before one that could be taken for a formula, a number or a date. */
function textCell(text: string): string {
  const isSafe = /^\p{L}/u.test(text) && !TRUTH_OR_DATE.test(text);
  return `"${isSafe ? "" : "'"}${text.replaceAll('"', '""')}"`;
}

const csvOf = (header: string[], rows: (string | number)[][]) =>
  BYTE_ORDER_MARK + [header.map(textCell), ...rows].map((cells) => `${cells.join()}\r\n`).join("");

export function daysAsCsv(days: UsageDay[]): string {
  const reasons = [...new Set([...REASONS, ...rejectionsOf(days).map(([reason]) => reason)])].sort();
  const rows = days.map((day) => ({
    date: `"${day.date}"`,
    uploads: day.uploads,
    bytes: day.bytes,
    approved: day.approved,
    held: day.held,
    rejected: sum(Object.values(day.rejected)),
    ...Object.fromEntries(reasons.map((reason) => [`rejected_${reason}`, day.rejected[reason] ?? 0])),
    decided_by_people: day.decided_by_people,
    reports: day.reports,
    appeals: day.appeals,
    appeals_upheld: day.appeals_upheld,
    image_calls: day.calls.image,
    text_calls: day.calls.text,
    speech_seconds: day.calls.speech_seconds,
    cost_usd: day.cost.toFixed(6),
  }));
  return csvOf(Object.keys(rows[0] ?? {}), rows.map(Object.values));
}

export const holdersAsCsv = (by: string, { items }: TopStorage): string =>
  csvOf(
    [by, "bytes", "files"],
    items.map(({ id, bytes, files }) => [textCell(id), bytes, files]),
  );

export function download(name: string, csv: string): void {
  const href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Safari reads the address only after the user has allowed the download.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
