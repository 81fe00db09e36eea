import { Store } from "./store.js";
import type { NewUpload } from "./types.js";

const PREFIX = "airlock.ticket.";
// The first release kept a bare key here, under a fingerprint that includes the file's date.
const DATED_PREFIX = "airlock.upload.";
// Blob Storage drops uncommitted parts after a week.
const KEEP_MS = 7 * 24 * 3600 * 1000;

/** What a browser remembers of a chosen file, for its other tabs and for after a reload. It grants nothing. */
export interface Ticket {
  /** The upload's Idempotency-Key. */
  key: string;
  /** The API and the user, since several people may share a browser. */
  account: string;
  body: NewUpload;
  chosenAt: number;
  expiresAt: number;
  fingerprint?: string;
  /** Set before the upload is created, because the answer that brings its `id` may be lost. */
  requested?: boolean;
  id?: string;
  /** The digest of each range of bytes that has been sent, such as `0-4194304`. */
  sent?: Record<string, string>;
  cancel?: "pending" | "done" | "too_late" | null;
  /** Whether the user has seen how it ended. */
  dismissed?: boolean;
}

/** The tickets in localStorage, as every tab changes them. Subscribers are told of each change. */
class Tickets extends Store<{ changes: number }> {
  #held?: Map<string, Ticket>;

  all(): Ticket[] {
    return [...this.#byKey.values()].filter(({ expiresAt }) => expiresAt > Date.now());
  }

  /** Returns the user's other tickets for what looks like the same file. */
  alike(ticket: Ticket): Ticket[] {
    const { account, fingerprint } = ticket;
    return this.all().filter(
      (other) =>
        fingerprint && other !== ticket && other.account === account && other.fingerprint === fingerprint,
    );
  }

  add(fields: Pick<Ticket, "account" | "body"> & Partial<Ticket>): Ticket {
    const now = Date.now();
    const key = fields.key ?? randomKey();
    const ticket = this.#byKey.get(key) ?? { ...fields, key, chosenAt: now, expiresAt: now + KEEP_MS };
    this.#byKey.set(key, ticket);
    this.change(ticket, {});
    return ticket;
  }

  /** Changes the ticket in place. One that has been removed is not stored again. */
  change(ticket: Ticket, fields: Partial<Ticket>): void {
    Object.assign(ticket, fields);
    if (this.#byKey.has(ticket.key))
      withStorage((storage) => storage.setItem(PREFIX + ticket.key, JSON.stringify(ticket)));
    this.#announce();
  }

  remove({ key }: Ticket): void {
    withStorage((storage) => storage.removeItem(PREFIX + key));
    if (this.#byKey.delete(key)) this.#announce();
  }

  /** Removes and returns the key that the first release stored for a file. */
  takeDatedKey(fingerprint: string): string | undefined {
    return withStorage((storage) => {
      const key = storage.getItem(DATED_PREFIX + fingerprint);
      storage.removeItem(DATED_PREFIX + fingerprint);
      return key ?? undefined;
    });
  }

  get #byKey(): Map<string, Ticket> {
    if (!this.#held) {
      this.#held = new Map();
      withStorage((storage) => {
        for (const [name, text] of Object.entries<string>(storage)) {
          this.#read(name, text);
          const isOver = name.startsWith(DATED_PREFIX)
            ? !(Date.now() - parseInt(text) < KEEP_MS)
            : name.startsWith(PREFIX) && !((parse(text)?.expiresAt ?? 0) > Date.now());
          if (isOver) storage.removeItem(name);
        }
        addEventListener("storage", ({ key, newValue }) => key && this.#read(key, newValue));
      });
    }
    return this.#held;
  }

  #read(name: string, text: string | null): void {
    if (!name.startsWith(PREFIX)) return;
    const key = name.slice(PREFIX.length);
    const stored = parse(text);
    if (stored?.body) this.#byKey.set(key, Object.assign(this.#byKey.get(key) ?? stored, stored));
    else this.#byKey.delete(key);
    this.#announce();
  }

  #announce(): void {
    this.update({ changes: this.state.changes + 1 });
  }
}

export const tickets = new Tickets({ changes: 0 });

const parse = (text: string | null) => withStorage(() => JSON.parse(text ?? "") as Ticket | null);

function withStorage<Result>(action: (storage: Storage) => Result): Result | undefined {
  try {
    return action(localStorage);
  } catch {
    // Storage is blocked, full or damaged. Uploads still work, but only this page knows of them.
    return undefined;
  }
}

export const randomKey = (): string => hex(crypto.getRandomValues(new Uint8Array(16)));

export const hex = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
