import { AirlockError, type Airlock, type HistoryEntry, type Upload } from "airlock-client";
import type { Session } from "../lib/session.svelte";
import { DECISIONS } from "./wording";

/** What a moderator can do with a file, by its name in the history. */
export type Verdict = "approved" | "rejected" | "blocked";

export interface Decided {
  verdict: Verdict;
  /** The file after the decision. */
  upload: Upload;
}

export async function readHistory(airlock: Airlock, id: string): Promise<HistoryEntry[]> {
  const entries: HistoryEntry[] = [];
  let cursor: string | undefined;
  do {
    const page = await airlock.history(id, { cursor, limit: 100 });
    entries.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return entries;
}

export const decisionsAfter = (version: number, history: HistoryEntry[]): HistoryEntry[] =>
  history.filter((entry) => entry.version > version && entry.action in DECISIONS);

/** Decide the version and the reports that `seen` holds. A decision whose answer was lost counts as made. */
export async function sendDecision(
  { airlock, user }: Session,
  seen: Upload,
  verdict: Verdict,
  note: string,
): Promise<Decided> {
  try {
    const upload = await airlock.decide(seen.id, {
      verdict: verdict === "approved" ? "approve" : "reject",
      block: verdict === "blocked",
      version: seen.version,
      revision: seen.review?.revision,
      note: note.trim() || undefined,
    });
    return { verdict, upload };
  } catch (error) {
    // The client sends a request again when it gets no answer, and the repeat is then refused as stale.
    if (!(error instanceof AirlockError && (error.transient || error.status === 409))) throw error;
    const [first] = decisionsAfter(seen.version, await readHistory(airlock, seen.id));
    if (first?.actor !== user.id || first.action !== verdict) throw error;
    const [upload = seen] = await airlock.getMany([seen.id]);
    return { verdict, upload };
  }
}
