import { AirlockError } from "./errors.js";

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 15_000;
const LONGEST_RETRY_AFTER_MS = 60_000;

export interface RetryPolicy {
  attempts: number;
  /** Requests that get no answer, failures while offline and hourly limits use up no attempts. */
  outlastOffline?: boolean;
  signal?: AbortSignal;
  /** `limitedUntil` is the time at which the user's hourly limit ends, if that is what is waited for. */
  onWait?: (offline: boolean, limitedUntil?: number) => void;
}

// With the back-off, twelve attempts outlast one to two minutes of a server's errors.
export const PATIENT = { attempts: 12, outlastOffline: true };

/** Doubles, with jitter so that clients that failed together do not come back together. */
export function backoffMs(failures: number, retryAfterMs = 0): number {
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS);
  return Math.max(ceiling * (0.5 + Math.random() / 2), Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS));
}

export async function retry<Result>(action: () => Promise<Result>, policy: RetryPolicy): Promise<Result> {
  for (let failures = 0, counted = 0; ;) {
    policy.signal?.throwIfAborted();
    try {
      return await action();
    } catch (error) {
      policy.signal?.throwIfAborted();
      if (!(error instanceof AirlockError && error.transient)) throw error;
      if (error.code === "rate_limited") {
        // The wait can be an hour, which only work in the background can afford.
        if (!policy.outlastOffline) throw error;
        policy.onWait?.(false, Date.now() + error.retryAfterMs);
        await rest(backoffMs(++failures, error.retryAfterMs), policy.signal);
        continue;
      }
      // `onLine` can be false on a working network, so an offline wait also ends in another try.
      const offline = Boolean(policy.outlastOffline) && !navigator.onLine;
      // It can also be true on a dead one.
      const isOutage = offline || (policy.outlastOffline && error.code === "network");
      if (!isOutage && ++counted >= policy.attempts) throw error;
      policy.onWait?.(offline);
      await rest(offline ? LONGEST_DELAY_MS : backoffMs(++failures, error.retryAfterMs), policy.signal);
    }
  }
}

/** Ends early when the browser comes back online or the signal aborts. */
function rest(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      removeEventListener("online", wake);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    addEventListener("online", wake);
    signal?.addEventListener("abort", wake);
  });
}
