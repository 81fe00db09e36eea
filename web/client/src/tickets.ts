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

// Each of these has an entry of its own in localStorage. Were the whole ticket written at each change, a tab
// that notes a part could undo a cancel that it has yet to hear of.
const CHANGING = ["requested", "id", "sent", "cancel", "dismissed", "expiresAt"] as const;
type Change = Partial<Pick<Ticket, (typeof CHANGING)[number]>>;

const entryName = (key: string, field?: string) => PREFIX + key + (field ? `/${field}` : "");
const partsOf = (name: string) => name.slice(PREFIX.length).split("/") as [key: string, field?: string];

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
    const held = this.#byKey.get(key);
    if (held) return held;
    const ticket = { ...fields, key, chosenAt: now, expiresAt: now + KEEP_MS };
    this.#byKey.set(key, ticket);
    write(entryName(key), ticket);
    this.#announce();
    return ticket;
  }

  /** Changes the ticket in place. One that has been removed is not stored again. */
  change(ticket: Ticket, fields: Change): void {
    const changed = CHANGING.filter((field) => field in fields && fields[field] !== (ticket[field] ?? null));
    Object.assign(ticket, fields);
    if (this.#byKey.has(ticket.key))
      for (const field of changed) write(entryName(ticket.key, field), ticket[field]);
    this.#announce();
  }

  remove({ key }: Ticket): void {
    for (const field of [undefined, ...CHANGING])
      withStorage((storage) => storage.removeItem(entryName(key, field)));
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
        // A ticket's name sorts before those of its fields.
        const entries = Object.entries<string>(storage).sort(([a], [b]) => (a < b ? -1 : 1));
        for (const [name, text] of entries) this.#read(name, text);
        const current = new Set(this.all().map(({ key }) => key));
        for (const key of this.#byKey.keys()) if (!current.has(key)) this.#byKey.delete(key);
        for (const [name, text] of entries) {
          const isOver = name.startsWith(DATED_PREFIX)
            ? !(Date.now() - parseInt(text) < KEEP_MS)
            : name.startsWith(PREFIX) && !current.has(partsOf(name)[0]);
          if (isOver) storage.removeItem(name);
        }
        addEventListener("storage", ({ key, newValue }) => key && this.#read(key, newValue));
      });
    }
    return this.#held;
  }

  #read(name: string, text: string | null): void {
    if (!name.startsWith(PREFIX)) return;
    const [key, field] = partsOf(name);
    const [held, stored] = [this.#byKey.get(key), parse(text)];
    if (field) {
      if (held && stored !== undefined) Object.assign(held, { [field]: stored });
    } else if ((stored as Ticket | undefined)?.body) this.#byKey.set(key, held ?? (stored as Ticket));
    else this.#byKey.delete(key);
    this.#announce();
  }

  #announce(): void {
    this.update({ changes: this.state.changes + 1 });
  }
}

export const tickets = new Tickets({ changes: 0 });

const parse = (text: string | null) => withStorage(() => JSON.parse(text ?? "") as unknown);
const write = (name: string, value: unknown) =>
  withStorage((storage) => storage.setItem(name, JSON.stringify(value)));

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
