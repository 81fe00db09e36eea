import type { Session } from "./session.svelte";

const keyOf = ({ user }: Session, name: string) => `airlock.${name}.${user.id}`;

/** Returns what this tab has kept for the user. It outlasts a reload. */
export const keptInTab = <Value>(session: Session, name: string): Value | undefined =>
  JSON.parse(sessionStorage.getItem(keyOf(session, name)) ?? "null") ?? undefined;

/** Keeps a value or, without one, forgets it. */
export function keepInTab(session: Session, name: string, value?: object): void {
  if (value) sessionStorage.setItem(keyOf(session, name), JSON.stringify(value));
  else sessionStorage.removeItem(keyOf(session, name));
}
