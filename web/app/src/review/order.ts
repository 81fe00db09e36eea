import type { Upload } from "airlock-client";

// This few files are soon done, whoever else is working on them.
const MOST_UNSHUFFLED = 5;
// No file falls further than this behind its turn.
const WIDEST_SHUFFLE = 50;

export const priorityOf = ({ review }: Upload): number => review?.priority ?? 0;

const sinceOf = ({ review }: Upload) => Date.parse(review?.since ?? "") || 0;

/**
 * One window's own order for the waiting files: by priority, and within one the older first, but shuffled.
 * Nothing assigns files to moderators, so in one shared order they would all open the same file.
 */
export class ShuffledOrder {
  readonly #ranks = new Map<string, number>();
  /** The last turn that was given out at each priority. */
  readonly #turns = new Map<number, number>();

  /** Sort files. Each keeps its place while it keeps its priority, and a new one's is after `current`. */
  sort(uploads: Upload[], current?: Upload): Upload[] {
    for (const upload of uploads.filter((upload) => !this.#ranks.has(keyOf(upload)))) {
      const priority = priorityOf(upload);
      const peers = uploads.filter((each) => priorityOf(each) === priority).length;
      const earliest = current && priorityOf(current) === priority ? this.#rankOf(current) : 0;
      const isShuffled = peers > MOST_UNSHUFFLED;
      const turn = Math.max(this.#turns.get(priority) ?? 0, earliest) + Number(isShuffled);
      this.#turns.set(priority, turn);
      this.#ranks.set(
        keyOf(upload),
        turn + (isShuffled ? Math.random() * Math.min(peers, WIDEST_SHUFFLE) : 0),
      );
    }
    return uploads.toSorted(
      (a, b) => priorityOf(b) - priorityOf(a) || this.#rankOf(a) - this.#rankOf(b) || sinceOf(a) - sinceOf(b),
    );
  }

  #rankOf(upload: Upload): number {
    return this.#ranks.get(keyOf(upload)) ?? 0;
  }
}

const keyOf = (upload: Upload) => `${upload.id} ${priorityOf(upload)}`;
