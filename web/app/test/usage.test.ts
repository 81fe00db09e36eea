import type { UsageDay } from "airlock-client";
import { expect, test } from "vitest";
import { barsOf, daysAgo, rejectionsOf, sum } from "../src/usage/figures";

const days = (count: number) =>
  Array.from({ length: count }, (_, index) => {
    const counts = {
      uploads: index === 0 ? 0 : 4,
      held: 1,
      rejected: { hate: 1, spam: 2 },
      bytes: 0,
      approved: 0,
      cost: 0.5,
    };
    return { date: daysAgo(count - 1 - index), ...counts } as unknown as UsageDay;
  });

test.each([
  [1, 1],
  [31, 31],
  [32, 5],
  [90, 13],
  [365, 27],
  [3650, 31],
])("%i days make %i bars, which lose no day", (count, expected) => {
  const bars = barsOf(days(count));
  expect([bars.length, bars[0]?.first, bars.at(-1)?.last]).toEqual([
    expected,
    daysAgo(count - 1),
    daysAgo(0),
  ]);
  expect([sum(bars.map(({ rejected }) => rejected)), sum(bars.map(({ cost }) => cost))]).toEqual([
    3 * count,
    count / 2,
  ]);
});

test("a day without uploads has no share, and the commonest reason is first", () => {
  expect(barsOf(days(2)).map(({ shareHeld }) => shareHeld)).toEqual([null, 0.25]);
  expect(rejectionsOf(days(2)).flat()).toEqual(["spam", 4, "hate", 2]);
});
