import type { AirlockError } from "./errors.js";
import { uploadPath } from "./http.js";
import type { Live } from "./live.js";
import { lockedElsewhere } from "./locks.js";
import { describe, join, type Choice, type OutboxItem, type Sources } from "./outbox-items.js";
import { isUnpublished, isUnread, OwnUploadsWatch, type OwnUploadsSource } from "./own-uploads.js";
import { finishCancels, withdraw } from "./requests.js";
import { Store, type Unsubscribe } from "./store.js";
import { isInUse, UploadTask, type TaskServices, type UploadOptions } from "./task.js";
import { tickets, type Ticket } from "./tickets.js";
import type { Upload } from "./types.js";

// No event says that another tab has closed, so its locks are looked at this often.
const LOCK_POLL_MS = 1000;
// Someone who is unsure which files got through chooses them all again. Later, a second post is meant.
const REMEMBER_POSTED_MS = 3600_000;
// Closing the page in one of these stages would leave the user's wish undone.
const NEEDS_THIS_PAGE = ["queued", "sending", "retrying", "offline", "paused", "cancelling"];

export interface OutboxState {
  /** Newest first. */
  items: OutboxItem[];
  loading: boolean;
  /** Why the latest read of the server's records failed. */
  error: AirlockError | null;
}

/** The user's files that are on their way, held or refused, and those that have just been published. */
export class Outbox extends Store<OutboxState> {
  readonly #services: TaskServices;
  readonly #records: OwnUploadsWatch;
  readonly #tasks = new Map<UploadTask, Choice>();
  readonly #sources = new WeakMap<OutboxItem, Sources>();
  /** Uploads that have had an item. Once published, they keep it until it is dismissed. */
  readonly #shown = new Set<string>();
  /** Uploads that are cancelled, though their records may not say so yet. */
  readonly #cancelled = new Set<string>();
  /** The version of each upload whose notice this page has marked as read, or is marking. */
  readonly #read = new Map<string, number>();
  #locked = new Set<string>();
  #account?: string;
  #choices = 0;

  constructor(services: TaskServices, live: Live, source: Omit<OwnUploadsSource, "wanted">) {
    super({ items: [], loading: true, error: null });
    this.#services = services;
    const wanted = async () => {
      this.#account = await services.http.account();
      await this.#readLocks();
      return this.#tickets().flatMap(({ id, dismissed }) => (id && !dismissed ? [id] : []));
    };
    this.#records = new OwnUploadsWatch(live, { ...source, wanted });
  }

  /** Posts a file. One that is already on its way, or was posted within the hour, is not posted twice. */
  add(file: File, options: UploadOptions = {}): void {
    const task = new UploadTask(this.#services, file, options, true);
    this.#tasks.set(task, { number: ++this.#choices, at: Date.now(), options });
    task.subscribe(({ upload }) => {
      if (upload) this.#records.take(upload);
      this.#publish();
    });
  }

  /** Sends a file again after its task has failed. */
  retry({ task }: OutboxItem): void {
    const choice = task && this.#tasks.get(task);
    if (choice && this.#tasks.delete(task)) this.add(task.file, choice.options);
  }

  /** Resolves with true once the upload is gone, or with false if it was published first and so stays. */
  async cancel(item: OutboxItem): Promise<boolean> {
    const { task, upload, name, size, space } = item;
    const { http } = this.#services;
    let isGone: boolean;
    if (task && task.state.phase !== "done") {
      await task.cancel();
      isGone = task.state.phase === "cancelled";
    } else {
      const ticket =
        this.#sources.get(item)?.ticket ??
        tickets.add({
          account: await http.account(),
          body: { name, size, space },
          id: upload?.id,
          key: upload?.id,
        });
      const published = await withdraw(http, ticket);
      if (published) this.#records.take(published);
      isGone = !published;
    }
    if (task) this.#tasks.delete(task);
    this.#publish();
    return isGone;
  }

  /** Notes that the user has been shown what has become of an item, so that no device tells them again. */
  async markRead({ upload }: OutboxItem): Promise<void> {
    if (!upload || !this.#isUnread(upload)) return;
    const { id, version } = upload;
    this.#read.set(id, version);
    try {
      const body = { read_version: version };
      this.#records.take(await this.#services.http.request("PATCH", uploadPath(id), { body }));
      this.#publish();
    } catch {
      // The notice stays, so the user is at worst told again.
      this.#read.delete(id);
    }
  }

  /** Removes an `approved` or `cancelled` item, and marks its notice as read. */
  dismiss(item: OutboxItem): void {
    if (item.stage !== "approved" && item.stage !== "cancelled") return;
    const { task, ticket, upload } = this.#sources.get(item) ?? {};
    if (task) this.#tasks.delete(task);
    if (ticket)
      tickets.change(ticket, { dismissed: true, cancel: null, expiresAt: Date.now() + REMEMBER_POSTED_MS });
    if (upload) this.#shown.delete(upload.id);
    void this.markRead(item);
    this.#publish();
  }

  /** Reads the server's records again now. */
  refresh(): Promise<void> {
    return this.#records.refresh();
  }

  protected override start(): Unsubscribe {
    const warn = (event: Event) => {
      if (this.state.items.some(({ stage }) => NEEDS_THIS_PAGE.includes(stage))) event.preventDefault();
    };
    addEventListener("beforeunload", warn);
    const clock = setInterval(() => void this.#readLocks(), LOCK_POLL_MS);
    const stops = [
      this.#records.subscribe(() => this.#onRecords()),
      tickets.subscribe(() => this.#publish()),
    ];
    return () => {
      removeEventListener("beforeunload", warn);
      clearInterval(clock);
      for (const stop of stops) stop();
    };
  }

  #onRecords(): void {
    for (const ticket of this.#tickets()) {
      if (this.#records.held.get(ticket.id ?? "")?.status === "deleted") tickets.remove(ticket);
    }
    this.#publish();
    // The tab that asked for a cancel may have closed before it was done.
    void finishCancels(this.#services.http);
  }

  #tickets(): Ticket[] {
    return tickets.all().filter(({ account }) => account === this.#account);
  }

  async #readLocks(): Promise<void> {
    const [before, now] = [this.#locked, await lockedElsewhere()];
    this.#locked = now;
    // Without push, the record of what another tab has just finished would be a poll away.
    if ([...before].some((key) => !now.has(key))) void this.refresh();
    if ([...before].join() !== [...now].join()) this.#publish();
  }

  #publish(): void {
    this.#dropSpentTasks();
    const { loading, error } = this.#records.state;
    const tasks = [...this.#tasks].reverse().map(([task, choice]) => ({ task, ticket: task.ticket, choice }));
    const items = join(tasks, this.#tickets(), this.#records.held).flatMap((entry) => {
      if (!this.#needsItem(entry, loading)) return [];
      const item = describe(entry, this.#isSentElsewhere(entry));
      this.#sources.set(item, entry);
      if (entry.upload) this.#shown.add(entry.upload.id);
      return item;
    });
    this.update({ items, loading, error });
  }

  #isSentElsewhere({ task, ticket }: Sources): boolean {
    return !!ticket && (this.#locked.has(ticket.key) || (!task && isInUse(ticket)));
  }

  #needsItem({ task, ticket, upload }: Sources, loading: boolean): boolean {
    if (ticket?.cancel === "done" && ticket.id) this.#cancelled.add(ticket.id);
    if (task) return true;
    if (!upload) return !(ticket?.dismissed || ticket?.cancel === "done" || (loading && ticket?.id));
    if (upload.status === "deleted" || this.#cancelled.has(upload.id)) return false;
    if (isUnpublished(upload) || this.#isUnread(upload)) return true;
    return this.#shown.has(upload.id) || Boolean(ticket && !ticket.dismissed);
  }

  #isUnread(upload: Upload): boolean {
    return isUnread(upload) && this.#read.get(upload.id) !== upload.version;
  }

  /** Forgets each task that a record or a later choice of the same file has taken over from. */
  #dropSpentTasks(): void {
    const later = new Set<Ticket>();
    for (const task of [...this.#tasks.keys()].reverse()) {
      const { ticket, state } = task;
      if (!ticket) continue;
      const status = this.#records.held.get(ticket.id ?? "")?.status ?? "";
      const isJudged = ["approved", "review", "rejected", "failed"].includes(status);
      if (isJudged && ["paused", "failed", "done"].includes(state.phase)) this.#tasks.delete(task);
      else if (later.has(ticket) && this.#tasks.delete(task)) queueMicrotask(() => task.pause());
      // Its owner may have been suspended meanwhile, and the rest of its bytes would be sent for nothing.
      else if (status === "failed" && state.upload) queueMicrotask(() => task.pause());
      later.add(ticket);
    }
  }
}
