/** What the static console is signed in with. It is kept for this tab alone, and is gone when that closes. */
import type { User } from "./dev";
import { t } from "./i18n";
import { Failure } from "./problems";
import { Session } from "./session.svelte";
import { exchangeTicket } from "./tickets";

const KEY = "airlock.credentials";

export interface Credentials {
  url: string;
  token: string;
  /** What the forum takes in exchange for the next token. A pasted token has none. */
  ticket?: string;
}

/** Return what a token says. This only decides what to show: the API does the checking. */
function claimsOf(token: string): { sub: string; exp: number } & Partial<User> {
  try {
    const payload = atob((token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/"));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(payload, (c) => c.charCodeAt(0))));
  } catch {
    throw new Failure(() => t("signIn.notAToken"));
  }
}

export function userOf(token: string): User {
  const { sub, spaces = [], roles = [], moderates = [] } = claimsOf(token);
  // A forum may number its groups.
  return { id: sub, name: sub, spaces: spaces.map(String), roles, moderates: moderates.map(String) };
}

export const hasExpired = (token: string): boolean => claimsOf(token).exp * 1000 <= Date.now();

const save = (credentials: Credentials) => sessionStorage.setItem(KEY, JSON.stringify(credentials));

export function signIn(credentials: Credentials): void {
  save(credentials);
  location.reload();
}

export function signOut(): void {
  sessionStorage.removeItem(KEY);
  location.reload();
}

/** Return the session that this tab has signed in to. `onrefused` is called if its token can no longer be used. */
export function savedSession(onrefused: (credentials: Credentials) => void): Session | undefined {
  const saved = sessionStorage.getItem(KEY);
  if (!saved) return undefined;
  let credentials: Credentials = JSON.parse(saved);
  const user = userOf(credentials.token);
  const powersOf = ({ id, roles, moderates }: User) => JSON.stringify([id, roles, moderates]);
  let isUsed = false;

  async function renew() {
    const { url, ticket } = credentials;
    const renewed = ticket && (await exchangeTicket(ticket));
    if (!renewed) return onrefused(credentials);
    save((credentials = { ...renewed, url }));
    // The screens are laid out for what the user may do.
    if (powersOf(userOf(renewed.token)) !== powersOf(user)) location.reload();
  }

  // The client asks for a token again only when the last one was refused.
  async function token() {
    if (isUsed) await renew();
    isUsed = true;
    return credentials.token;
  }

  return new Session(credentials.url, token, user);
}
