import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Account, Job } from "../src/index.js";
import type { Follower } from "../src/live.js";
import { AccountWatch, JobWatch } from "../src/watch.js";
import { event } from "./samples.js";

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

test("an account is read for its event, but not for every poll", async () => {
  let follower: Follower | undefined;
  const follow = (given: Follower) => ((follower = given), () => undefined);
  const fetch = vi.fn(() => Promise.resolve({} as Account));
  new AccountWatch({ follow, state: { mode: "polling" } }, fetch).subscribe(() => undefined);
  for (let seconds = 0; seconds < 90; seconds += 3) {
    await vi.advanceTimersByTimeAsync(3000);
    follower?.onGap?.();
  }
  expect(fetch).toHaveBeenCalledTimes(2);
  follower?.onEvent(event("account.updated", "owner", {}));
  await vi.advanceTimersByTimeAsync(1);
  expect(fetch).toHaveBeenCalledTimes(3);
});
