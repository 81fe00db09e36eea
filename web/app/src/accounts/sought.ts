/** Whose page is open. It outlasts a reload, since the case that led to it may have left every list. */
import type { Reason } from "airlock-client";
import type { Session } from "../lib/session.svelte";

export interface Sought {
  owner: string;
  /** Set if the page is that of a group's moderator, who sees only that group's files. */
  space?: string;
  /** What the case that led here suggests. */
  reason?: Reason;
}

const keyOf = ({ user }: Session) => `airlock.account.${user.id}`;

export function lastSought(session: Session): Sought | undefined {
  const sought: Sought | null = JSON.parse(sessionStorage.getItem(keyOf(session)) ?? "null");
  const isAllowed = sought?.space ? session.user.moderates.includes(sought.space) : session.actsForSite;
  return (isAllowed && sought) || undefined;
}

export function keepSought(session: Session, sought?: Sought): void {
  if (sought) sessionStorage.setItem(keyOf(session), JSON.stringify(sought));
  else sessionStorage.removeItem(keyOf(session));
}
