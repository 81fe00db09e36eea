/** Whose page is open. It outlasts a reload, since the case that led to it may have left every list. */
import type { Reason } from "airlock-client";
import type { Session } from "../lib/session.svelte";
import { keepInTab, keptInTab } from "../lib/tab-storage";

export interface Sought {
  owner: string;
  /** Set if the page is that of a group's moderator, who sees only that group's files. */
  space?: string;
  /** What the case that led here suggests. */
  reason?: Reason;
}

export function lastSought(session: Session): Sought | undefined {
  const sought = keptInTab<Sought>(session, "account");
  const isAllowed = sought?.space ? session.user.moderates.includes(sought.space) : session.actsForSite;
  return (isAllowed && sought) || undefined;
}

export const keepSought = (session: Session, sought?: Sought): void => keepInTab(session, "account", sought);
