import { ChosenFile } from "./chosen-file.js";
import { Delivery, type DeliveryServices } from "./delivery.js";
import { AirlockError } from "./errors.js";
import { withdraw } from "./requests.js";
import { PATIENT, retry } from "./retry.js";
import { Slots } from "./slots.js";
import { Store, type Readable, type Unsubscribe } from "./store.js";
import { tickets, type Ticket } from "./tickets.js";
import { hasOutcome, isUnfinished, type NewUpload, type Upload } from "./types.js";
import { merge } from "./versions.js";
import type { WatchState } from "./watch.js";

export type UploadOptions = Partial<Omit<NewUpload, "size">>;

export type Phase =
  "queued" | "sending" | "retrying" | "offline" | "paused" | "checking" | "done" | "failed" | "cancelled";

export interface TaskState {
  phase: Phase;
  bytes: number;
  percent: number;
  /** The server's record, once there is one. */
  upload: Upload | null;
  /** Why the task `failed`. */
  error: AirlockError | null;
  /** Whether a cancel is waiting for the server's answer. */
  cancelling: boolean;
  /** While `retrying` because the user has reached their hourly limit: when that ends, as `Date.now` counts. */
  limitedUntil?: number;
}

export interface TaskServices extends DeliveryServices {
  watchUpload: (id: string) => Readable<WatchState<Upload>>;
}

const PAUSABLE: Phase[] = ["queued", "sending", "retrying", "offline"];

// Files are matched with tickets one at a time, so that they keep their order and see each other's tickets.
const matching = new Slots(1);
const running = new Set<UploadTask>();

/** Whether a task of this page is at work on the ticket. */
export const isInUse = (ticket: Ticket): boolean =>
  [...running].some((task) => task.ticket === ticket && task.state.phase !== "paused");

/** One file's journey, from the first byte to the verdict. */
export class UploadTask extends Store<TaskState> {
  /**
   * The upload, once it is `approved`, in `review`, `rejected`, `failed` or `deleted`. Rejects with an
   * `AirlockError` if the file could not be delivered, or was cancelled.
   */
  readonly outcome: Promise<Upload>;
  readonly #services: TaskServices;
  readonly #inOutbox: boolean;
  readonly #work: Promise<Upload>;
  readonly #cancellation = new AbortController();
  #pause = new AbortController();
  #wake?: () => void;
  #delivery?: Delivery;
  #cancelled?: Promise<Upload | undefined>;

  /** With `inOutbox`, the file joins any earlier choice of it, and the outbox decides when its ticket ends. */
  constructor(
    services: TaskServices,
    readonly file: File,
    options: UploadOptions,
    inOutbox = false,
  ) {
    super({ phase: "queued", bytes: 0, percent: 0, upload: null, error: null, cancelling: false });
    this.#services = services;
    this.#inOutbox = inOutbox;
    const body = { name: file.name, content_type: file.type || undefined, ...options, size: file.size };
    this.#work = this.#run(new ChosenFile(file, body));
    this.outcome = this.#work.catch(async (error: unknown) => {
      if (!this.#cancelled) throw error;
      const published = await this.#cancelled;
      if (published) return published;
      throw this.#cancellation.signal.reason;
    });
    // A caller may follow `state` alone, and must not then get an unhandled rejection.
    this.outcome.catch(() => undefined);
  }

  /** For the outbox. It is no part of the public interface. */
  get ticket(): Ticket | undefined {
    return this.#delivery?.ticket;
  }

  /** Stops sending. Parts already stored are kept. Does nothing once every byte is there. */
  pause(): void {
    if (!PAUSABLE.includes(this.state.phase) || this.#cancellation.signal.aborted) return;
    this.#pause.abort();
    this.update({ phase: "paused" });
  }

  resume(): void {
    if (this.state.phase !== "paused" || this.#cancellation.signal.aborted) return;
    this.#pause = new AbortController();
    this.#wake?.();
    this.update({ phase: "queued" });
  }

  /** Stops, and deletes the upload. If it turns out to be published already, it stays and the task is `done`. */
  async cancel(): Promise<void> {
    if (this.state.phase === "done" || this.state.phase === "cancelled") return;
    if (!this.state.cancelling) {
      this.#cancellation.abort(new AirlockError("cancelled", "The upload was cancelled."));
      this.#wake?.();
      this.#cancelled = this.#withdraw();
      this.update({ cancelling: true });
      if (this.ticket && !this.ticket.cancel) tickets.change(this.ticket, { cancel: "pending" });
    }
    await this.#cancelled;
  }

  async #run(chosen: ChosenFile): Promise<Upload> {
    const { signal } = this.#cancellation;
    running.add(this);
    const unsubscribe = tickets.subscribe(() => {
      if (this.ticket?.cancel === "pending" && !signal.aborted) this.cancel().catch(() => undefined);
    });
    try {
      const delivery = await matching.run(signal, () => this.#prepare(chosen));
      const upload = await this.#verdict(await this.#deliver(delivery));
      signal.throwIfAborted();
      this.#finish(upload);
      return upload;
    } catch (error) {
      signal.throwIfAborted();
      // The ticket stays if choosing the file again could carry on from here.
      if (this.ticket && !this.ticket.requested) tickets.remove(this.ticket);
      this.update({ phase: "failed", error: error as AirlockError });
      throw error;
    } finally {
      running.delete(this);
      unsubscribe();
    }
  }

  async #prepare(chosen: ChosenFile): Promise<Delivery> {
    const { signal } = this.#cancellation;
    const show = (change: Partial<TaskState>) =>
      signal.aborted || this.#pause.signal.aborted || this.update(change);
    const onWait = (offline: boolean, limitedUntil?: number) =>
      show({ phase: offline ? "offline" : "retrying", limitedUntil });
    const account = await retry(() => this.#services.http.account(), { ...PATIENT, signal, onWait });
    const ticket = await chosen.ticket(account, (earlier) => this.#mayTake(earlier));
    this.#delivery = new Delivery(this.#services, chosen, ticket, {
      onWait,
      onUpload: (upload) => {
        this.update({ upload });
        // Any retrying is over, and another tab or other files may come first.
        show({ phase: "queued", limitedUntil: undefined });
      },
      onProgress: (bytes) => show({ phase: "sending", ...this.#progress(bytes) }),
      onSent: () => show({ phase: "checking", ...this.#progress(this.file.size) }),
    });
    const cancel = signal.aborted || ticket.cancel === "pending" ? "pending" : null;
    tickets.change(ticket, { dismissed: false, cancel });
    return this.#delivery;
  }

  #mayTake(ticket: Ticket): boolean {
    if (ticket.cancel === "pending") return false;
    if (this.#inOutbox) return true;
    // Two calls of `upload` that run at once are two uploads, so that cancelling one spares the other.
    return !isInUse(ticket) && !ticket.dismissed && !ticket.cancel;
  }

  /** Gets the file submitted, through any number of pauses. */
  async #deliver(delivery: Delivery): Promise<Upload> {
    for (;;) {
      const pause = this.#pause.signal;
      try {
        return await delivery.run(AbortSignal.any([pause, this.#cancellation.signal]));
      } catch (error) {
        this.#cancellation.signal.throwIfAborted();
        if (!pause.aborted) throw error;
      }
      const submitted = this.state.phase === "paused" && (await this.#sitOutPause());
      if (submitted) return submitted;
    }
  }

  /** Waits for `resume` or `cancel`. Returns the upload if another tab finishes or deletes it first. */
  #sitOutPause(): Promise<Upload | undefined> {
    const id = this.ticket?.id;
    let unsubscribe: Unsubscribe | undefined;
    return new Promise<Upload | undefined>((resolve) => {
      this.#wake = () => resolve(undefined);
      if (!id || !this.state.upload) return;
      unsubscribe = this.#services.watchUpload(id).subscribe(({ value }) => {
        if (value && !isUnfinished(value)) resolve(value);
      });
    }).finally(unsubscribe);
  }

  async #verdict(submitted: Upload): Promise<Upload> {
    const { signal } = this.#cancellation;
    signal.throwIfAborted();
    if (hasOutcome(submitted)) return submitted;
    let unsubscribe: Unsubscribe | undefined;
    return new Promise<Upload>((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason as Error));
      unsubscribe = this.#services.watchUpload(submitted.id).subscribe(({ value, error, loading }) => {
        const upload = merge(submitted, value ?? submitted);
        if (hasOutcome(upload)) resolve(upload);
        else if (error && !error.transient) reject(error);
        else if (!value && !error && !loading) reject(new AirlockError("not_found", "The upload is gone."));
        else this.update({ phase: "checking", upload, ...this.#progress(this.file.size) });
      });
    }).finally(unsubscribe);
  }

  async #withdraw(): Promise<Upload | undefined> {
    await this.#work.catch(() => undefined);
    try {
      const published = this.ticket && (await withdraw(this.#services.http, this.ticket));
      if (published) this.#finish(published);
      else this.update({ phase: "cancelled", cancelling: false });
      return published;
    } catch (error) {
      this.update({ phase: "failed", error: error as AirlockError, cancelling: false });
      throw error;
    }
  }

  #finish(upload: Upload): void {
    if (this.ticket && !this.#inOutbox) tickets.remove(this.ticket);
    const sent = upload.status !== "deleted" && this.#progress(this.file.size);
    this.update({ phase: "done", upload, error: null, cancelling: false, ...sent });
  }

  #progress(bytes: number) {
    return { bytes, percent: Math.floor((100 * bytes) / this.file.size) };
  }
}
