import type { AirlockError } from "./errors.js";
import type { Phase, UploadOptions, UploadTask } from "./task.js";
import type { Ticket } from "./tickets.js";
import { hasOutcome, type Upload } from "./types.js";

export type Stage =
  Exclude<Phase, "done"> | "elsewhere" | "interrupted" | "cancelling" | "review" | "rejected" | "approved";

/** One upload, however many tabs, tickets and records know of it. */
export interface OutboxItem {
  /** Tells the items apart, as the key of a list. */
  key: string;
  stage: Stage;
  name: string;
  size: number;
  space: string | null;
  /** How many bytes have been sent. */
  bytes: number;
  /** The server's record, once there is one. */
  upload: Upload | null;
  /** The task that this tab has for it, to pause and resume. */
  task: UploadTask | null;
  /** Why this tab could not send it. A failure on the server is in `upload.error`. */
  error: AirlockError | null;
  /** Whether it was chosen in this browser, so that choosing it again here carries on with it. */
  chosenHere: boolean;
  /** Whether it was published before a cancel reached the server. */
  cancelTooLate: boolean;
}

/** How a task was asked for. It describes the task until that has a ticket. */
export interface Choice {
  number: number;
  at: number;
  options: UploadOptions;
}

/** What is known of one upload. */
export interface Sources {
  task?: UploadTask;
  ticket?: Ticket;
  upload?: Upload;
  choice?: Choice;
}

/** Joins tasks, tickets and records into one entry for each upload, newest first. */
export function join(tasks: Sources[], tickets: Ticket[], uploads: ReadonlyMap<string, Upload>): Sources[] {
  const taken = new Set(tasks.map(({ ticket }) => ticket));
  // Matching a large file with its ticket takes a moment, in which it must not be listed twice.
  const isBeingMatched = ({ task, ticket }: Sources) =>
    !ticket &&
    task?.state.phase === "queued" &&
    tickets.some(({ body }) => body.name === task.file.name && body.size === task.file.size);
  const local = [
    ...tasks.filter((entry) => !isBeingMatched(entry)),
    ...tickets.filter((ticket) => !taken.has(ticket)).map((ticket): Sources => ({ ticket })),
  ];
  const unclaimed = new Map(uploads);
  const claim = (entry: Sources, id = "") => {
    entry.upload = unclaimed.get(id);
    unclaimed.delete(id);
  };
  for (const entry of local) claim(entry, entry.ticket?.id);
  // A record can arrive before the answer that tells its ticket the id, and that answer can be lost.
  for (const entry of local) {
    if (!entry.ticket?.requested || entry.ticket.id) continue;
    const { name, size, space = null } = entry.ticket.body;
    const alike = (upload: Upload) =>
      upload.status === "pending" && upload.name === name && upload.size === size && upload.space === space;
    claim(entry, [...unclaimed.values()].find(alike)?.id);
  }
  const entries = [...local, ...[...unclaimed.values()].map((upload) => ({ upload }))];
  return entries.sort((a, b) => timeOf(b) - timeOf(a));
}

const timeOf = ({ choice, ticket, upload }: Sources) =>
  choice?.at ?? ticket?.chosenAt ?? Date.parse(upload?.created_at ?? "");

/** Describes an entry. `isSentElsewhere` says whether anything but its own task is sending it. */
export function describe(entry: Sources, isSentElsewhere: boolean): OutboxItem {
  const { task, ticket, upload, choice } = entry;
  const stage = stageOf(entry, isSentElsewhere);
  return {
    key: String(choice?.number ?? ticket?.key ?? upload?.id),
    stage,
    name: upload?.name ?? ticket?.body.name ?? task?.file.name ?? "",
    size: upload?.size ?? ticket?.body.size ?? task?.file.size ?? 0,
    space: upload ? upload.space : (ticket?.body.space ?? choice?.options.space ?? null),
    bytes: (stage !== "elsewhere" && task?.state.bytes) || (upload?.progress.bytes ?? 0),
    upload: upload ?? null,
    task: task ?? null,
    error: task?.state.error ?? null,
    chosenHere: Boolean(task ?? ticket?.fingerprint),
    cancelTooLate: ticket?.cancel === "too_late",
  };
}

/** The record decides wherever it has something to say. A task only adds what the server cannot know. */
function stageOf({ task, ticket, upload }: Sources, isSentElsewhere: boolean): Stage {
  const phase = task?.state.phase;
  if (upload?.status === "deleted" || phase === "cancelled") return "cancelled";
  if (ticket?.cancel === "pending" || task?.state.cancelling) return "cancelling";
  if (upload && hasOutcome(upload)) return upload.status as Stage;
  if (upload?.status === "processing" || phase === "done") return "checking";
  if (phase && !(isSentElsewhere && ["queued", "paused", "failed"].includes(phase))) return phase;
  return isSentElsewhere || !ticket ? "elsewhere" : "interrupted";
}
