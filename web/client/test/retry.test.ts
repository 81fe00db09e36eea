import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { unreachable } from "../src/errors.js";
import { AirlockError } from "../src/index.js";
import { backoffMs, retry } from "../src/retry.js";
import { Slots } from "../src/slots.js";

const failing = (status: number) => vi.fn(() => Promise.reject(new AirlockError("x", "", { status })));

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("addEventListener", vi.fn());
  vi.stubGlobal("removeEventListener", vi.fn());
  vi.stubGlobal("navigator", { onLine: true });
});
afterEach(() => void vi.useRealTimers());

test.each([
  [1, 0, 250, 500],
  [4, 0, 2000, 4000],
  [50, 0, 7500, 15_000],
  [1, 9000, 9000, 9000],
  [1, 3_600_000, 60_000, 60_000],
])("after %i failures with Retry-After %i ms, the wait is %i to %i ms", (failures, after, least, most) => {
  expect(backoffMs(failures, after)).toSatisfy((ms: number) => ms >= least && ms <= most);
});

test.each([
  [503, 4],
  [429, 4],
  [422, 1],
  [403, 1],
])("status %i is tried %i times", async (status, tries) => {
  const action = failing(status);
  const result = retry(action, { attempts: 4 }).catch((error: unknown) => error);
  await vi.runAllTimersAsync();
  expect(await result).toMatchObject({ status });
  expect(action).toHaveBeenCalledTimes(tries);
});

test("an hour offline uses up no attempts", async () => {
  vi.stubGlobal("navigator", { onLine: false });
  const action = failing(503);
  const result = retry<string>(action, { attempts: 2, outlastOffline: true });
  await vi.advanceTimersByTimeAsync(3_600_000);
  action.mockResolvedValue("back" as never);
  await vi.runAllTimersAsync();
  expect(await result).toBe("back");
});

test.each([
  [true, "back"],
  [false, "network"],
])(
  "with outlastOffline %s, an hour without an answer while online ends in %s",
  async (outlastOffline, end) => {
    const action = vi.fn<() => Promise<string>>().mockRejectedValue(unreachable());
    const result = retry(action, { attempts: 2, outlastOffline }).catch(({ code }: AirlockError) => code);
    await vi.advanceTimersByTimeAsync(3_600_000);
    action.mockResolvedValue("back");
    await vi.runAllTimersAsync();
    expect(await result).toBe(end);
  },
);

test("a job that leaves the queue takes no slot with it", async () => {
  const slots = new Slots(1);
  const [staying, leaving] = [new AbortController(), new AbortController()];
  const slow = () => new Promise((resolve) => setTimeout(resolve, 10, "ran"));
  const jobs = Promise.allSettled([staying, leaving, staying].map(({ signal }) => slots.run(signal, slow)));
  leaving.abort();
  await vi.runAllTimersAsync();
  expect((await jobs).map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
});
