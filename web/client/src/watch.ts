import { hasCode, type AirlockError } from "./errors.js";
import type { Live } from "./live.js";
import { Store, type Unsubscribe } from "./store.js";
import type { Account, AirlockEvent, ImportedDocument, Job, Upload } from "./types.js";
import { applyEvent, merge } from "./versions.js";

// A burst of events, as from an import of hundreds of links, costs a few reads.
const READ_GAP_MS = 250;
const RETRY_MS = 5000;
const JOB_POLL_MS = 1000;
// For what is dear to read, or will not change for hours. It is just under the minute of a poll with push.
const RARE_POLL_MS = 50_000;

export interface WatchState<Value> {
  /** Null until the first read, and when it does not exist or the caller may not see it. */
  value: Value | null;
  loading: boolean;
  /** Why the latest read failed. The last value stays, and the watch keeps trying. */
  error: AirlockError | null;
}

/** Something on the server, kept current while it has subscribers. */
export abstract class Watch<Value> extends Store<WatchState<Value>> {
  readonly #live: Pick<Live, "follow">;
  #latest: Promise<unknown> = Promise.resolve();
  #next?: Promise<void>;
  #timer?: ReturnType<typeof setTimeout>;
  #active = false;
  #readAt = 0;

  constructor(live: Pick<Live, "follow">) {
    super({ value: null, loading: true, error: null });
    this.#live = live;
  }

  protected abstract read(): Promise<void>;
  protected abstract onEvent(event: AirlockEvent): void;

  /** Reads again now. Reads never overlap, so an old answer cannot replace a newer one. */
  refresh(): Promise<void> {
    if (!this.#next) {
      this.#next = this.#latest.then(() => this.#readOnce());
      this.#latest = this.#next.then(() => new Promise((resolve) => setTimeout(resolve, READ_GAP_MS)));
    }
    return this.#next;
  }

  protected override start(): Unsubscribe {
    const unfollow = this.#live.follow({
      onEvent: (event) => this.onEvent(event),
      onGap: (isPoll) => {
        if (!isPoll || Date.now() - this.#readAt >= this.leastPollMs()) void this.refresh();
      },
    });
    this.#active = true;
    void this.refresh();
    return () => {
      this.#active = false;
      clearTimeout(this.#timer);
      unfollow();
    };
  }

  /** How long after a read the polls are passed over. Each would ask a refused sign-in for a token again. */
  protected leastPollMs(): number {
    return this.state.error?.status === 401 ? RARE_POLL_MS : 0;
  }

  protected show(value: Value | null): void {
    this.update({ value, loading: false, error: null });
  }

  async #readOnce(): Promise<void> {
    this.#next = undefined;
    this.#readAt = Date.now();
    clearTimeout(this.#timer);
    try {
      await this.read();
    } catch (caught) {
      const error = caught as AirlockError;
      this.update({ loading: false, error });
      // With push, the next poll is a minute away.
      if (this.#active && error.transient) this.#timer = setTimeout(() => void this.refresh(), RETRY_MS);
    }
  }
}

export class UploadWatch extends Watch<Upload> {
  #changes = 0;

  constructor(
    live: Pick<Live, "follow">,
    private readonly id: string,
    private readonly fetch: () => Promise<Upload | undefined>,
  ) {
    super(live);
  }

  protected async read(): Promise<void> {
    const changes = this.#changes;
    const upload = await this.fetch();
    if (upload) this.show(merge(this.state.value, upload));
    else if (changes === this.#changes) this.show(null);
  }

  protected onEvent(event: AirlockEvent): void {
    if (!event.type.startsWith("upload.") || !("id" in event.data) || event.data.id !== this.id) return;
    const held = this.state.value;
    // Leaving a space does not say who can still see it, and a first sight of it may already be out of date.
    if (event.type === "upload.withdrawn" || !held) void this.refresh();
    else {
      this.#changes++;
      this.show(applyEvent(held, event));
    }
  }

  protected override leastPollMs(): number {
    return this.state.value?.delayed === "budget" ? RARE_POLL_MS : super.leastPollMs();
  }
}

export class DocumentWatch extends Watch<ImportedDocument> {
  constructor(
    live: Pick<Live, "follow">,
    private readonly key: string,
    private readonly fetch: () => Promise<ImportedDocument>,
  ) {
    super(live);
  }

  protected async read(): Promise<void> {
    const held = this.state.value;
    try {
      const found = await this.fetch();
      this.show(JSON.stringify(found) === JSON.stringify(held) ? held : found);
    } catch (error) {
      if (!hasCode(error, "not_found")) throw error;
      this.show(null);
    }
  }

  /** Events carry neither the text nor the links, so each is only a reason to read. */
  protected onEvent({ type, data }: AirlockEvent): void {
    const key = type === "document.updated" ? data.key : type === "upload.updated" && data.document_key;
    if (key === this.key) void this.refresh();
  }

  protected override leastPollMs(): number {
    const pending = this.state.value?.links.filter(({ status }) => status === "pending") ?? [];
    const isWaiting = pending.length > 0 && pending.every(({ delayed }) => delayed === "budget");
    return isWaiting ? RARE_POLL_MS : super.leastPollMs();
  }
}

export class AccountWatch extends Watch<Account> {
  constructor(
    private readonly live: Pick<Live, "follow" | "state">,
    private readonly fetch: () => Promise<Account>,
    private readonly isOwn: boolean,
  ) {
    super(live);
  }

  protected async read(): Promise<void> {
    this.show(await this.fetch());
  }

  /** An account has no version by which to tell an event from a later read, so each is a reason to read. */
  protected onEvent({ type }: AirlockEvent): void {
    if (type === "account.updated") void this.refresh();
  }

  /** The server counts a user's files for each read, and pushes a suspension only to that user. */
  protected override leastPollMs(): number {
    return this.isOwn && this.live.state.mode === "push" ? Infinity : RARE_POLL_MS;
  }
}

/** A job has no events, so it follows a clock, and opens no connection. */
export class JobWatch extends Watch<Job> {
  constructor(private readonly fetch: () => Promise<Job>) {
    super({
      follow({ onGap }) {
        const clock = setInterval(() => onGap?.(true), JOB_POLL_MS);
        return () => clearInterval(clock);
      },
    });
  }

  protected async read(): Promise<void> {
    this.show(await this.fetch());
  }

  protected onEvent(): void {}

  protected override leastPollMs(): number {
    return this.state.value?.status === "running" && !this.state.error ? 0 : Infinity;
  }
}
