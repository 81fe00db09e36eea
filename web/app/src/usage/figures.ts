/** Adds up the days' counts for the plots. */
import type { UsageDay } from "airlock-client";

const DAY_MS = 24 * 3600_000;
// More would be too thin to tell apart on a phone.
const MOST_BARS = 31;

export const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

export const daysAgo = (count: number): string =>
  new Date(Date.now() - count * DAY_MS).toISOString().slice(0, 10);

export function totalsOf(days: UsageDay[]) {
  const total = (count: (day: UsageDay) => number) => sum(days.map(count));
  const [uploads, held] = [total((day) => day.uploads), total((day) => day.held)];
  return {
    first: days[0]?.date ?? "",
    last: days.at(-1)?.date ?? "",
    uploads,
    held,
    bytes: total((day) => day.bytes),
    approved: total((day) => day.approved),
    rejected: total((day) => sum(Object.values(day.rejected))),
    cost: total((day) => day.cost),
    shareHeld: uploads > 0 ? held / uploads : null,
  };
}
export type Totals = ReturnType<typeof totalsOf>;

/** One day, or whole weeks, so that no bar has more weekends than another. */
export const daysInBar = (count: number): number =>
  count <= MOST_BARS ? 1 : 7 * Math.ceil(count / MOST_BARS / 7);

/** Returns the totals of each bar, oldest first. Only the oldest can have fewer days than the rest. */
export function barsOf(days: UsageDay[]): Totals[] {
  const [bars, size] = [[] as Totals[], daysInBar(days.length)];
  for (let end = days.length; end > 0; end -= size)
    bars.unshift(totalsOf(days.slice(Math.max(0, end - size), end)));
  return bars;
}

/** Returns how many files were rejected for each reason, the commonest first. */
export function rejectionsOf(days: UsageDay[]): [reason: string, count: number][] {
  const counts = new Map<string, number>();
  for (const [reason, count] of days.flatMap((day) => Object.entries(day.rejected)))
    counts.set(reason, (counts.get(reason) ?? 0) + count);
  return [...counts].filter(([, count]) => count > 0).sort(([, a], [, b]) => b - a);
}
