import { AirlockError, type Airlock, type HistoryEntry, type Reason, type Upload } from "airlock-client";
import { readAll } from "../lib/pages";
import type { Session } from "../lib/session.svelte";
import { DECISIONS } from "./wording";

/** What a moderator can do with a file, by its name in the history. */
export type Verdict = "approved" | "rejected" | "blocked";

export interface Decided {
  verdict: Verdict;
  /** The file after the decision. */
  upload: Upload;
}

/** What goes with a verdict. The owner is told the reason and the message of a rejection, and never the note. */
export interface Remarks {
  note: string;
  reason?: Reason;
  message: string;
}

export const readHistory = (airlock: Airlock, id: string): Promise<HistoryEntry[]> =>
  readAll((paging) => airlock.history(id, paging));

export const decisionsAfter = (version: number, history: HistoryEntry[]): HistoryEntry[] =>
  history.filter((entry) => entry.version > version && entry.action in DECISIONS);

/** Decide the version and the reports that `seen` holds. A decision whose answer was lost counts as made. */
export async function sendDecision(
  { airlock, user }: Session,
  seen: Upload,
  verdict: Verdict,
  { note, reason, message }: Remarks,
): Promise<Decided> {
  try {
    const upload = await airlock.decide(seen.id, {
      verdict: verdict === "approved" ? "approve" : "reject",
      block: verdict === "blocked",
      version: seen.version,
      revision: seen.review?.revision,
      note: note.trim() || undefined,
      ...(verdict !== "approved" && { reason, message }),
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
