import { Airlock, type Account, type TokenSource, type Upload, type Watch } from "airlock-client";
import { createContext } from "svelte";
import type { User } from "./dev";
import { UnsavedForms } from "./unsaved";

/** One signed-in user in one window. It outlives the screens, so uploads go on while the user looks elsewhere. */
export class Session {
  readonly airlock: Airlock;
  /** The user's own. */
  readonly account: Watch<Account>;
  readonly unsaved: UnsavedForms;

  constructor(
    url: string,
    token: TokenSource,
    readonly user: User,
    private readonly directory: User[] = [],
  ) {
    this.airlock = new Airlock({ url, token });
    this.account = this.airlock.watchAccount();
    this.unsaved = new UnsavedForms(user.id);
  }

  can(role: string): boolean {
    return this.user.roles.includes(role);
  }

  /** Whether the user moderates the site, or some of its groups. */
  get isModerator(): boolean {
    return this.can("moderator") || this.user.moderates.length > 0;
  }

  /** Whether the user may edit the site's words, read any account and suspend it. */
  get actsForSite(): boolean {
    return this.can("moderator") || this.can("admin");
  }

  moderates({ space, visibility, review }: Upload): boolean {
    if (review?.can_decide === false) return false;
    return this.can("moderator") || (visibility === "space" && this.user.moderates.includes(space ?? ""));
  }

  nameOf(userId: string): string {
    return this.directory.find(({ id }) => id === userId)?.name ?? userId;
  }

  /** Return the id of the user who is shown under this name. Where no names are known, it is the id itself. */
  idOf(shown: string): string {
    return this.directory.find(({ name }) => name.toLowerCase() === shown.toLowerCase())?.id ?? shown;
  }
}

export const [getSession, setSession] = createContext<Session>();
