/** A forum's link carries a ticket that works once, since a browser's history keeps whatever is in a link. */
import type { Credentials } from "./credentials";

// Fixed by the build. If a link or another page could name it, they could collect tickets and tokens.
export const SIGN_IN_URL = new URL(import.meta.env.VITE_AIRLOCK_SIGN_IN_URL || "sign-in", location.href).href;
const TIMEOUT_MS = 30_000;

export const ticketInLink = (): string | null => new URLSearchParams(location.hash.slice(1)).get("ticket");

/** Return the ticket of the link that opened this page, if it has one, and take it out of the address. */
export function takeTicket(): string | null {
  const ticket = ticketInLink();
  history.replaceState(null, "", Object.assign(new URL(location.href), { hash: "" }));
  return ticket;
}

/** Return what the forum gives for a ticket, or nothing if it refuses. Throw if it gives no such answer. */
export async function exchangeTicket(ticket: string): Promise<Credentials | undefined> {
  const response = await fetch(SIGN_IN_URL, {
    method: "POST",
    // Plain text needs no CORS preflight.
    body: ticket,
    credentials: "omit",
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.status === 401 || response.status === 403) return undefined;
  const granted: Partial<Credentials> = response.ok ? await response.json() : {};
  if (!granted.url || !granted.token) throw new Error(`HTTP ${response.status}`);
  return { url: granted.url, token: granted.token, ticket: granted.ticket };
}
