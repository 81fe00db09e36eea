import type { Http } from "./http.js";
import type { Page, Upload } from "./types.js";

// The API lists no more uploads than this in one answer.
export const LARGEST_PAGE = 100;

/** Gathers reads of single uploads into one request, so that polling fifty costs no more than polling one. */
export class BatchReader {
  #open?: { ids: Set<string>; page: Promise<Page<Upload>> };
  #previous?: Promise<unknown>;

  constructor(private readonly http: Http) {}

  async read(id: string): Promise<Upload | undefined> {
    if (!this.#open || this.#open.ids.size >= LARGEST_PAGE) {
      const ids = new Set<string>();
      this.#open = { ids, page: this.#send(ids) };
      this.#previous = this.#open.page.catch(() => undefined);
    }
    this.#open.ids.add(id);
    return (await this.#open.page).items.find((upload) => upload.id === id);
  }

  async #send(ids: Set<string>): Promise<Page<Upload>> {
    // Slow answers put watches out of step, so reads also gather while the previous request is out.
    await this.#previous;
    await new Promise((resolve) => setTimeout(resolve));
    if (this.#open?.ids === ids) this.#open = undefined;
    return this.http.request("GET", "/uploads", { query: { ids: [...ids].join() }, attempts: 1 });
  }
}
