import type { Job, Watch } from "airlock-client";
import { SvelteMap } from "svelte/reactivity";
import type { Session } from "../lib/session.svelte";
import { keepInTab, keptInTab } from "../lib/tab-storage";

interface Kept {
  space?: string;
  isDryRun: boolean;
  total?: number;
  jobId?: string;
}

/** What is on offer for each group, and under no group for the site. It lasts as long as the tab. */
export const rescans = new SvelteMap<string | undefined, Rescan>();

/** A dry run, and then the rescan itself if the moderator asks for it. */
export class Rescan {
  readonly space?: string;
  isDryRun = $state(true);
  /** The job, once it has begun. */
  watch = $state.raw<Watch<Job>>();
  /** Why it could not begin. */
  error = $state<Error>();
  /** How many records the dry run has looked at, which is about as many as the rescan will. */
  total = $state<number>();
  #jobId?: string;

  /** Takes the place of any other offer for the same group. */
  constructor(
    private readonly session: Session,
    { space, isDryRun, total, jobId }: Kept,
  ) {
    [this.space, this.isDryRun, this.total] = [space, isDryRun, total];
    rescans.set(space, this);
    // If a reload has cut the first request short, it is made again. A second rescan changes nothing more.
    if (jobId) this.#follow(jobId);
    else void this.start();
  }

  apply(): Promise<void> {
    [this.isDryRun, this.total] = [false, this.watch?.state.value?.seen];
    return this.start();
  }

  async start(): Promise<void> {
    this.error = undefined;
    this.#follow(undefined);
    try {
      this.#follow((await this.session.airlock.rescan({ space: this.space, dry_run: this.isDryRun })).id);
    } catch (error) {
      this.error = error as Error;
    }
  }

  close(): void {
    rescans.delete(this.space);
    this.#keepAll();
  }

  toJSON(): Kept {
    return { space: this.space, isDryRun: this.isDryRun, total: this.total, jobId: this.#jobId };
  }

  #follow(jobId: string | undefined): void {
    [this.#jobId, this.watch] = [jobId, jobId ? this.session.airlock.watchJob(jobId) : undefined];
    this.#keepAll();
  }

  #keepAll(): void {
    keepInTab(this.session, "rescans", [...rescans.values()]);
  }
}

export const offerRescan = (session: Session, space?: string) =>
  new Rescan(session, { space, isDryRun: true });

/** Brings back the offers that this tab had before a reload. */
export function restoreRescans(session: Session): void {
  if (rescans.size === 0)
    for (const kept of keptInTab<Kept[]>(session, "rescans") ?? []) new Rescan(session, kept);
}
