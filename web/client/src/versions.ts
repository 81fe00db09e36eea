import type { AirlockEvent, Upload } from "./types.js";

// Events come late by seconds, so a page that stays open for weeks need not remember every id.
const REMEMBERED = 5000;

/** Sifts out events that come late or twice. */
export class EventFilter {
  readonly #seen = new Map<string, { version: number; bytes: number; kinds: Map<string, number> }>();

  isNews(event: AirlockEvent): boolean {
    const subject = subjectOf(event);
    if (!subject) return true;
    const { version } = event.data;
    let seen = this.#seen.get(subject);
    if (seen && version < seen.version) return false;
    if (!seen || version > seen.version) seen = { version, bytes: -1, kinds: new Map() };
    this.#seen.delete(subject);
    this.#seen.set(subject, seen);
    const [oldest] = this.#seen.keys();
    if (oldest && this.#seen.size > REMEMBERED) this.#seen.delete(oldest);

    if (event.type === "upload.progress") {
      const highest = seen.bytes;
      seen.bytes = Math.max(highest, event.data.progress.bytes);
      return seen.bytes > highest;
    }
    // A report, or a link's outcome, is news that raises no version.
    if (event.audience === "moderators" || event.type === "document.updated") return true;
    const kind = `${event.type} ${event.audience}`;
    const time = event.type === "upload.updated" ? timeOf(event.data) : 0;
    const known = Math.max(seen.kinds.get(kind) ?? -1, seen.kinds.get(`${event.type} owner`) ?? -1);
    seen.kinds.set(kind, Math.max(time, known));
    return time > known;
  }
}

function subjectOf(event: AirlockEvent): string | undefined {
  switch (event.type) {
    case "upload.updated":
    case "upload.withdrawn":
    case "upload.progress":
      return `upload ${event.data.id}`;
    case "upload.reported":
      return undefined;
    case "document.updated":
      return `document ${event.data.key}`;
    case "account.updated":
      return `account ${event.data.owner}`;
  }
}

/** Orders copies of one version: a delay changes `updated_at` alone. */
const timeOf = (upload: Upload) => Date.parse(upload.updated_at) || 0;

/** What to hold after another copy of an upload arrives. It is `held` itself if nothing has changed. */
export function merge(held: Upload | null | undefined, arrived: Upload): Upload {
  if (!held || arrived.version > held.version) return arrived;
  if (arrived.version < held.version || timeOf(arrived) < timeOf(held)) return held;
  const merged = {
    ...arrived,
    // Not every audience's copy has these, and the fuller one wins.
    moderation: arrived.moderation ?? held.moderation,
    metadata: arrived.metadata ?? held.metadata,
    notice: arrived.notice ?? held.notice,
    review: arrived.review ?? held.review,
    ...(held.progress.bytes > arrived.progress.bytes && { progress: held.progress }),
  };
  return JSON.stringify(merged) === JSON.stringify(held) ? held : merged;
}

/** What to hold after an event about this upload. */
export function applyEvent(held: Upload, event: AirlockEvent): Upload {
  if (event.type === "upload.updated") return merge(held, event.data);
  if (event.type !== "upload.progress" || event.data.version !== held.version) return held;
  return merge(held, { ...held, progress: event.data.progress });
}
