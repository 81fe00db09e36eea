import type { Upload } from "airlock-client";

// A list this short is soon done, whoever else is working on it.
const LONGEST_UNSHUFFLED = 5;
// No file falls further than this behind its turn.
const WIDEST_SHUFFLE = 50;

/**
 * One window's own order for the waiting files: older ones first, but shuffled.
 * Nothing assigns files to moderators, so in one shared order they would all open the same file.
 */
export class ShuffledOrder {
  readonly #ranks = new Map<string, number>();
  #turn = 0;

  /** Sort files. Each keeps its place for good, and a new one goes somewhere after `current`. */
  sort(uploads: Upload[], current?: Upload): Upload[] {
    const spread = uploads.length > LONGEST_UNSHUFFLED ? Math.min(uploads.length, WIDEST_SHUFFLE) : 0;
    const earliest = current ? this.#rankOf(current) : 0;
    for (const { id } of uploads.filter(({ id }) => !this.#ranks.has(id))) {
      this.#turn = Math.max(this.#turn, earliest) + 1;
      this.#ranks.set(id, this.#turn + Math.random() * spread);
    }
    return [...uploads].sort((a, b) => this.#rankOf(a) - this.#rankOf(b));
  }

  #rankOf({ id }: Upload): number {
    return this.#ranks.get(id) ?? 0;
  }
}
