import { hasCode } from "./errors.js";
import { uploadPath, type Http } from "./http.js";
import { retry, type RetryPolicy } from "./retry.js";
import type { Slots } from "./slots.js";
import { partRequest, put } from "./storage.js";
import type { UploadWithTarget } from "./types.js";

// Reports serve the owner's other devices and keep the upload from expiring. Each costs a call to storage.
const REPORT_EVERY_MS = 2000;

export interface Transfer {
  http: Http;
  connections: Slots;
  file: File;
  upload: UploadWithTarget;
  policy: RetryPolicy & { signal: AbortSignal };
  beforePart: (start: number, end: number) => Promise<void>;
  onProgress: (bytes: number) => void;
}

/** Sends the parts that storage lacks. Nothing is left in flight when it returns or throws. */
export async function sendMissingParts(transfer: Transfer) {
  const { http, connections, file, upload, policy, beforePart, onProgress } = transfer;
  const queue = [...upload.parts.missing];
  const sizeOf = (index: number) => partRequest(file, upload, index).body.size;
  const failure = new AbortController();
  const signal = AbortSignal.any([policy.signal, failure.signal]);
  const inFlight = new Map<number, number>();
  let stored = file.size - sum(queue.map(sizeOf));
  let current: Promise<UploadWithTarget> | undefined = Promise.resolve(upload);
  let report: Promise<unknown> | undefined;
  let reportedAt = performance.now();

  const post = <Result>(action: string) =>
    http.request<Result>("POST", uploadPath(upload.id, action), { attempts: 1 });

  async function sendPart(index: number) {
    await beforePart(index * upload.parts.size, index * upload.parts.size + sizeOf(index));
    const used = (current ??= post<UploadWithTarget>("/resume"));
    try {
      await put(partRequest(file, await used, index), signal, (bytes) => {
        inFlight.set(index, bytes);
        onProgress(stored + sum(inFlight.values()));
      });
    } catch (error) {
      // Any failure earns a fresh URL: a refusal without CORS headers looks like a lost connection, and the
      // device's clock cannot be trusted to say when a URL expires.
      if (current === used) current = undefined;
      throw error;
    } finally {
      inFlight.delete(index);
    }
    stored += sizeOf(index);
    onProgress(stored + sum(inFlight.values()));
  }

  function reportProgress() {
    if (report || stored === file.size || performance.now() - reportedAt < REPORT_EVERY_MS) return;
    reportedAt = performance.now();
    report = post("/progress")
      // The upload was cancelled on another device, so its remaining parts would be sent for nothing.
      .catch((error) => hasCode(error, "wrong_status") && failure.abort(error))
      .finally(() => (report = undefined));
  }

  async function work() {
    for (let next; (next = queue.shift()) !== undefined;) {
      const index = next;
      await retry(() => connections.run(signal, () => sendPart(index)), { ...policy, signal });
      reportProgress();
    }
  }

  onProgress(stored);
  await Promise.all(Array.from({ length: connections.size }, () => work().catch((e) => failure.abort(e))));
  // A report that landed after a pause would undo it.
  await report;
  signal.throwIfAborted();
}

const sum = (numbers: Iterable<number>) => [...numbers].reduce((total, number) => total + number, 0);
