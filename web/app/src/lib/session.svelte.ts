import { Airlock, type TokenSource } from "airlock-client";
import { createContext } from "svelte";
import type { User } from "./dev";

/** One signed-in user in one window. It outlives the screens, so uploads go on while the user looks elsewhere. */
export class Session {
  readonly airlock: Airlock;

  constructor(
    url: string,
    token: TokenSource,
    readonly user: User,
    private readonly directory: User[] = [],
  ) {
    this.airlock = new Airlock({ url, token });
  }

  can(role: string): boolean {
    return this.user.roles.includes(role);
  }

  nameOf(userId: string): string {
    return this.directory.find(({ id }) => id === userId)?.name ?? userId;
  }
}

export const [getSession, setSession] = createContext<Session>();
