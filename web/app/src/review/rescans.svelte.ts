import type { Airlock, Job, Watch } from "airlock-client";
import { SvelteMap } from "svelte/reactivity";

/** A dry run, and then the rescan itself if the moderator asks for it. */
export class Rescan {
  isDryRun = $state(true);
  /** The job, once it has begun. */
  watch = $state.raw<Watch<Job>>();
  /** Why it could not begin. */
  error = $state<Error>();
  /** How many records the dry run has looked at, which is about as many as the rescan will. */
  total = $state<number>();

  constructor(
    private readonly airlock: Airlock,
    readonly space?: string,
  ) {
    void this.start();
  }

  apply(): Promise<void> {
    [this.isDryRun, this.total] = [false, this.watch?.state.value?.seen];
    return this.start();
  }

  async start(): Promise<void> {
    [this.watch, this.error] = [undefined, undefined];
    try {
      const { id } = await this.airlock.rescan({ space: this.space, dry_run: this.isDryRun });
      this.watch = this.airlock.watchJob(id);
    } catch (error) {
      this.error = error as Error;
    }
  }
}

/** What is on offer for each group, and under no group for the site. It outlasts a look at another screen. */
export const rescans = new SvelteMap<string | undefined, Rescan>();

export const offerRescan = (airlock: Airlock, space?: string) =>
  rescans.set(space, new Rescan(airlock, space));
