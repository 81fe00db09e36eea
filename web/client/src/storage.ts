import { AirlockError, unreachable, unreadable } from "./errors.js";
import type { UploadWithTarget } from "./types.js";

// A slow link may take any time over a part, but a dead one stops reporting progress.
const STALL_MS = 60_000;

export interface Put {
  url: string;
  headers: Record<string, string>;
  body: Blob;
}

/** The request for one part. A file of one part goes whole, and needs no commit. */
export function partRequest(file: Blob, { target, parts }: UploadWithTarget, index: number): Put {
  if (parts.count === 1) return { url: target.url, headers: target.headers, body: file };
  const blockId = btoa(String(index).padStart(6, "0"));
  const body = file.slice(index * parts.size, (index + 1) * parts.size);
  return { url: `${target.url}&comp=block&blockid=${blockId}`, headers: {}, body };
}

/** Sends bytes to Blob Storage, with XMLHttpRequest because `fetch` reports no upload progress. */
export async function put(request: Put, signal: AbortSignal, onProgress: (bytes: number) => void) {
  signal.throwIfAborted();
  const xhr = new XMLHttpRequest();
  const abort = () => xhr.abort();
  let stall = setTimeout(abort, STALL_MS);
  signal.addEventListener("abort", abort);
  try {
    await new Promise((resolve) => {
      xhr.open("PUT", request.url);
      for (const [name, value] of Object.entries(request.headers)) xhr.setRequestHeader(name, value);
      xhr.upload.onprogress = ({ loaded }) => {
        clearTimeout(stall);
        stall = setTimeout(abort, STALL_MS);
        onProgress(loaded);
      };
      xhr.onloadend = resolve;
      xhr.send(request.body);
    });
  } finally {
    clearTimeout(stall);
    signal.removeEventListener("abort", abort);
  }
  signal.throwIfAborted();
  const { status } = xhr;
  if (status === 201) return;
  if (status === 0) {
    // A file that changed on disk fails exactly as a lost connection does, and no retry would help.
    await readBytes(request.body.slice(0, 1));
    throw unreachable();
  }
  // 403 is an expired URL, which the next attempt replaces.
  const transient = status === 403 || undefined;
  throw new AirlockError("storage", `Storage refused the file with status ${status}.`, { status, transient });
}

export async function readBytes(blob: Blob): Promise<ArrayBuffer> {
  try {
    return await blob.arrayBuffer();
  } catch (cause) {
    throw unreadable(cause);
  }
}
