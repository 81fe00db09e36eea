import { hasCode, type AirlockError } from "./errors.js";
import { uploadPath, type Http } from "./http.js";
import { PATIENT, type RetryPolicy } from "./retry.js";
import { tickets, type Ticket } from "./tickets.js";
import type { Upload, UploadWithTarget } from "./types.js";

const withdrawals = new WeakMap<Ticket, Promise<Upload | undefined>>();

/** Creates the ticket's upload, or returns the one that it already has. */
export async function create(http: Http, ticket: Ticket, policy: RetryPolicy): Promise<UploadWithTarget> {
  const { requested = false } = ticket;
  tickets.change(ticket, { requested: true });
  try {
    const upload = await http.request<UploadWithTarget>("POST", "/uploads", {
      ...policy,
      body: ticket.body,
      headers: { "Idempotency-Key": ticket.key },
    });
    tickets.change(ticket, { id: upload.id });
    return upload;
  } catch (error) {
    if (!(error as AirlockError).transient) tickets.change(ticket, { requested });
    throw error;
  }
}

/**
 * Deletes the ticket's upload unless it is published, and in that case returns it. The wish is stored first,
 * so that it reaches the other tabs and outlives this one.
 */
export function withdraw(http: Http, ticket: Ticket): Promise<Upload | undefined> {
  let withdrawal = withdrawals.get(ticket);
  if (!withdrawal) {
    withdrawal = Promise.resolve()
      .then(() => deleteUnlessPublished(http, ticket))
      .finally(() => withdrawals.delete(ticket));
    withdrawals.set(ticket, withdrawal);
    if (!ticket.cancel) tickets.change(ticket, { cancel: "pending" });
  }
  return withdrawal;
}

/** Carries out the account's cancels that a closed page left undone. A failure leaves them for the next page. */
export async function finishCancels(http: Http): Promise<void> {
  const pending = tickets.all().filter(({ cancel }) => cancel === "pending");
  await Promise.allSettled(
    pending.map(async (ticket) => ticket.account === (await http.account()) && withdraw(http, ticket)),
  );
}

async function deleteUnlessPublished(http: Http, ticket: Ticket): Promise<Upload | undefined> {
  try {
    if (ticket.requested && !ticket.id) await create(http, ticket, PATIENT);
    const query = { unless_published: true };
    if (ticket.id) await http.request("DELETE", uploadPath(ticket.id), { ...PATIENT, query });
  } catch (error) {
    if (ticket.id && hasCode(error, "wrong_status")) {
      const upload = await http.request<Upload>("GET", uploadPath(ticket.id), PATIENT);
      tickets.change(ticket, { cancel: "too_late" });
      // A later choice of the file was waiting to see how this ended, and has nothing left to send.
      for (const later of tickets.alike(ticket)) if (!later.requested) tickets.remove(later);
      return upload;
    }
    // Any other refusal means that there is no upload to delete.
    const { transient, status } = error as AirlockError;
    if (transient || status === 401 || hasCode(error, "bad_response")) throw error;
  }
  tickets.change(ticket, { cancel: "done" });
  tickets.remove(ticket);
  return undefined;
}
