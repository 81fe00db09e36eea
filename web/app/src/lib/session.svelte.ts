import { Airlock, type TokenSource, type Upload } from "airlock-client";
import { createContext } from "svelte";
import type { User } from "./dev";
import { UnsavedForms } from "./unsaved";

/** One signed-in user in one window. It outlives the screens, so uploads go on while the user looks elsewhere. */
export class Session {
  readonly airlock: Airlock;
  readonly unsaved: UnsavedForms;

  constructor(
    url: string,
    token: TokenSource,
    readonly user: User,
    private readonly directory: User[] = [],
  ) {
    this.airlock = new Airlock({ url, token });
    this.unsaved = new UnsavedForms(user.id);
  }

  can(role: string): boolean {
    return this.user.roles.includes(role);
  }

  /** Whether the user moderates the site, or some of its groups. */
  get isModerator(): boolean {
    return this.can("moderator") || this.user.moderates.length > 0;
  }

  moderates({ space, visibility, review }: Upload): boolean {
    if (review?.can_decide === false) return false;
    return this.can("moderator") || (visibility === "space" && this.user.moderates.includes(space ?? ""));
  }

  nameOf(userId: string): string {
    return this.directory.find(({ id }) => id === userId)?.name ?? userId;
  }
}

export const [getSession, setSession] = createContext<Session>();
