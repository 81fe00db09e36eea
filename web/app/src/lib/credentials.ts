import type { User } from "./dev";
import { Session } from "./session.svelte";

const KEY = "airlock.credentials";

export interface Credentials {
  url: string;
  token: string;
}

/** Return what a token says. This only decides what to show: the API does the checking. */
function claimsOf(token: string): { sub: string; exp: number } & Partial<User> {
  try {
    const payload = atob((token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/"));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(payload, (c) => c.charCodeAt(0))));
  } catch {
    throw new Error("That is not a token. A token is three parts joined by dots, and starts with eyJ.");
  }
}

export function userOf(token: string): User {
  const { sub, spaces = [], roles = [], moderates = [] } = claimsOf(token);
  // A forum may number its groups.
  return { id: sub, name: sub, spaces: spaces.map(String), roles, moderates: moderates.map(String) };
}

export const hasExpired = (token: string): boolean => claimsOf(token).exp * 1000 <= Date.now();

/** Kept for this tab alone, and gone when it closes. */
export function signIn(credentials: Credentials): void {
  sessionStorage.setItem(KEY, JSON.stringify(credentials));
  location.reload();
}

export function signOut(): void {
  sessionStorage.removeItem(KEY);
  location.reload();
}

/** Return the session that this tab has signed in to. `onrefused` is called if the API stops taking its token. */
export function savedSession(onrefused: (credentials: Credentials) => void): Session | undefined {
  const saved = sessionStorage.getItem(KEY);
  if (!saved) return undefined;
  const credentials: Credentials = JSON.parse(saved);
  let isUsed = false;
  // The client asks for a token again only when the last one was refused.
  const token = () => {
    if (isUsed) onrefused(credentials);
    isUsed = true;
    return credentials.token;
  };
  return new Session(credentials.url, token, userOf(credentials.token));
}
