import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Account, Job } from "../src/index.js";
import type { Follower, Live } from "../src/live.js";
import { AccountWatch, JobWatch, UploadWatch, type Watch } from "../src/watch.js";
import { event, upload } from "./samples.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a job is read until it has ended, and no longer", async () => {
  const fetch = vi.fn((): Promise<Job> =>
    Promise.resolve({ status: fetch.mock.calls.length < 3 ? "running" : "completed" } as Job),
  );
  const watch = new JobWatch(fetch);
  watch.subscribe(() => undefined);
  await vi.advanceTimersByTimeAsync(60_000);
  expect([watch.state.value?.status, fetch.mock.calls.length]).toEqual(["completed", 3]);
});

/** Returns how often a watch has read after each of: 90 s of polls, a reconnection, and an account's event. */
async function readsOf<Value>(
  mode: "push" | "polling",
  value: Value,
  make: (live: Live, fetch: () => Promise<Value>) => Watch<Value>,
) {
  let follower: Follower | undefined;
  const follow = (given: Follower) => ((follower = given), () => undefined);
  const fetch = vi.fn(() => Promise.resolve(value));
  make({ follow, state: { mode } } as unknown as Live, fetch).subscribe(() => undefined);
  const counts: number[] = [];
  const count = async () => (await vi.advanceTimersByTimeAsync(1000), counts.push(fetch.mock.calls.length));
  for (let seconds = 0; seconds < 90; seconds += 3) {
    await vi.advanceTimersByTimeAsync(3000);
    follower?.onGap?.(true);
  }
  await count();
  follower?.onGap?.(false);
  await count();
  follower?.onEvent(event("account.updated", "owner", {}));
  await count();
  return counts;
}

test.each([
  ["polling", true, [2, 3, 4]],
  ["push", false, [2, 3, 4]],
  ["push", true, [1, 2, 3]],
] as const)("with %s, an account (own: %s) is polled rarely or never", async (mode, isOwn, reads) => {
  expect(await readsOf(mode, {} as Account, (live, fetch) => new AccountWatch(live, fetch, isOwn))).toEqual(
    reads,
  );
});

test.each([
  ["service_unavailable", 31],
  ["budget", 2],
])("an upload that is delayed by %s is read %i times in 90 s without push", async (delayed, reads) => {
  const [polled] = await readsOf(
    "polling",
    upload({ delayed }),
    (live, fetch) => new UploadWatch(live, "a", fetch),
  );
  expect(polled).toBe(reads);
});
