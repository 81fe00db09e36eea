import { readBytes } from "./storage.js";
import { hex, tickets, type Ticket } from "./tickets.js";
import type { NewUpload } from "./types.js";

const SAMPLE_BYTES = 64 * 1024;
// 64 bits tell a part from an edited one, and keep the ticket of a large file small.
const PART_DIGEST_LENGTH = 16;

/**
 * Recognises a file that was chosen before, by its bytes. Its date does not count, because phones give a new
 * one at each choice. Only secure pages have `crypto.subtle`, so on others every file is new.
 */
export class ChosenFile {
  readonly #digests = new Map<string, string>();

  constructor(
    readonly file: File,
    readonly body: NewUpload,
  ) {}

  /** Returns this file's earlier ticket, if one of those that are `available` is its own, or else a new one. */
  async ticket(account: string, available: (ticket: Ticket) => boolean): Promise<Ticket> {
    const { body, file } = this;
    if (!isSecureContext) return tickets.add({ account, body });
    const starts = [0, Math.floor(file.size / 2), Math.max(0, file.size - SAMPLE_BYTES)];
    const samples = starts.map((start) => file.slice(start, start + SAMPLE_BYTES));
    const fingerprintOf = (...facts: unknown[]) => digest(new Blob([JSON.stringify(facts), ...samples]));
    const [fingerprint, dated] = [await fingerprintOf(body), await fingerprintOf(body, file.lastModified)];

    // Oldest first, since a later ticket for the same file may still be waiting to join that one.
    for (const ticket of tickets.all().sort((a, b) => a.chosenAt - b.chosenAt)) {
      const alike = ticket.account === account && [fingerprint, dated].includes(ticket.fingerprint ?? "");
      if (alike && available(ticket) && (await this.matchesSent(ticket))) return ticket;
    }
    // Such a key comes with no digests of what was sent, so the date must go on vouching for those parts.
    const key = tickets.takeDatedKey(dated);
    return tickets.add({
      account,
      body,
      fingerprint,
      ...(key && { key, fingerprint: dated, requested: true }),
    });
  }

  /** Whether every part sent under the ticket is also this file's. Two files must never be joined. */
  async matchesSent({ sent = {} }: Ticket): Promise<boolean> {
    for (const [range, known] of Object.entries(sent)) {
      if ((await this.#digestOf(range)) !== known) return false;
    }
    return true;
  }

  /** Notes a part in the ticket. This must come before the part is sent. */
  async noteSending(ticket: Ticket, start: number, end: number): Promise<void> {
    if (!isSecureContext) return;
    const range = `${start}-${end}`;
    const known = await this.#digestOf(range);
    tickets.change(ticket, { sent: { ...ticket.sent, [range]: known } });
  }

  async #digestOf(range: string): Promise<string> {
    const part = this.file.slice(...range.split("-").map(Number));
    const known = this.#digests.get(range) ?? (await digest(part)).slice(0, PART_DIGEST_LENGTH);
    this.#digests.set(range, known);
    return known;
  }
}

export const digest = async (blob: Blob) =>
  hex(new Uint8Array(await crypto.subtle.digest("SHA-256", await readBytes(blob))));
