import type { Live } from "./live.js";
import type { AirlockEvent, Page, Upload, UploadFilter } from "./types.js";
import { applyEvent, merge } from "./versions.js";
import { Watch } from "./watch.js";

// New files push the old ones onto further pages. Past this many, a page left open lets its oldest files go.
const MOST_EXTRA_PAGES = 10;
// A file that joins a list below this many newer ones is out of sight.
const LATE_BELOW = 12;

export interface UploadList {
  items: Upload[];
  hasMore: boolean;
  /** The length of the whole list. Only the moderators' lists have one. */
  total?: number;
  /** The ids of files that joined far down the list while it was watched, as after a moderator's approval. */
  late?: string[];
}

type FetchPage = (cursor?: string) => Promise<Page<Upload> & { total?: number }>;

/** The first pages of a list. */
export abstract class ListWatch extends Watch<UploadList> {
  protected pages = 1;

  constructor(
    live: Pick<Live, "follow">,
    private readonly fetchPage: FetchPage,
  ) {
    super(live);
  }

  /** Adds the next page. */
  more(): Promise<void> {
    this.pages++;
    return this.refresh();
  }

  /** Reads until the list ends, or the pages so far are enough. */
  protected async readPages(isEnough: (pages: Upload[][]) => boolean): Promise<UploadList> {
    const pages: Upload[][] = [];
    let cursor: string | undefined;
    let total: number | undefined;
    do {
      const page = await this.fetchPage(cursor);
      // A filtered page can be empty and still have a next one.
      if (page.items.length > 0) pages.push(page.items);
      [cursor, total] = [page.next_cursor ?? undefined, page.total];
    } while (cursor && !isEnough(pages));
    const items = new Map(pages.flat().map((item) => [item.id, item]));
    return { items: [...items.values()], hasMore: Boolean(cursor), total };
  }

  protected showList(list: UploadList): void {
    const held = this.state.value;
    const same =
      held?.hasMore === list.hasMore &&
      held.total === list.total &&
      held.items.length === list.items.length &&
      held.items.every((item, index) => item === list.items[index]);
    this.show(same ? held : list);
  }
}

/** Reports move a file in, up and out with no new version, so each event is a reason to read. */
export class ReviewsWatch extends ListWatch {
  protected async read(): Promise<void> {
    this.showList(await this.readPages(({ length }) => length >= this.pages));
  }

  protected onEvent(event: AirlockEvent): void {
    if (event.audience === "moderators") void this.refresh();
  }
}

/** One user's uploads. A moderator is pushed only some of their changes, so each is a reason to read. */
export class OwnerWatch extends ReviewsWatch {
  constructor(
    live: Pick<Live, "follow">,
    fetchPage: FetchPage,
    private readonly owner: string,
  ) {
    super(live, fetchPage);
  }

  protected override onEvent({ type, data }: AirlockEvent): void {
    const isTheirs =
      type === "upload.withdrawn"
        ? this.state.value?.items.some(({ id }) => id === data.id)
        : type === "upload.updated" && data.owner === this.owner;
    if (isTheirs) void this.refresh();
  }
}

/** Newest first. Events change it directly, so a busy space costs no reads. */
export class UploadsWatch extends ListWatch {
  #held = new Map<string, Upload>();
  /** Events that arrived during the read in progress, which may or may not reflect them. */
  #meanwhile?: AirlockEvent[];
  /** The oldest file that was asked for. Each read goes back to it, so that new files push none out. */
  #oldest?: Upload;
  #pagesShown = 0;

  constructor(
    live: Pick<Live, "follow">,
    fetchPage: FetchPage,
    private readonly filter: UploadFilter,
  ) {
    super(live, fetchPage);
  }

  protected async read(): Promise<void> {
    const meanwhile: AirlockEvent[] = (this.#meanwhile = []);
    const oldest = this.#oldest;
    const { items, hasMore } = await this.#readShownAndNext().finally(() => (this.#meanwhile = undefined));
    const before = this.#held;
    this.#held = new Map(items.map((item) => [item.id, merge(before.get(item.id), item)]));
    for (const event of meanwhile) this.#apply(event);
    // What lies beyond the oldest file of the last read is a further page, and no news.
    this.#publish(hasMore, (upload) => !!oldest && this.#newestFirst(upload, oldest) < 0);
  }

  async #readShownAndNext(): Promise<UploadList> {
    const [asked, oldest] = [this.pages, this.#oldest];
    const toAdd = asked - this.#pagesShown;
    const place = (upload?: Upload) => (upload ? (oldest ? this.#newestFirst(upload, oldest) : 1) : -1);
    const list = await this.readPages((pages) => {
      const added = pages.filter(([first]) => place(first) > 0).length;
      if (pages.length >= asked + MOST_EXTRA_PAGES) return true;
      return added >= toAdd && place(pages.at(-1)?.at(-1)) >= 0;
    });
    this.#pagesShown = asked;
    const shown =
      toAdd > 0 || !oldest || !list.hasMore ? list.items : list.items.filter((item) => place(item) <= 0);
    this.#oldest = shown.at(-1);
    return { items: shown, hasMore: list.hasMore };
  }

  protected onEvent(event: AirlockEvent): void {
    this.#meanwhile?.push(event);
    this.#apply(event);
    if (this.state.value) this.#publish(this.state.value.hasMore, () => true);
  }

  #apply(event: AirlockEvent): void {
    if (event.type === "upload.withdrawn") {
      const { id, version, space } = event.data;
      const held = this.#held.get(id);
      if (held && space === this.filter.space && version > held.version) this.#held.delete(id);
    } else if (event.type === "upload.updated" || event.type === "upload.progress") {
      if (event.audience === "moderators" || (event.audience === "space" && !this.filter.space)) return;
      const held = this.#held.get(event.data.id);
      if (held) this.#held.set(held.id, applyEvent(held, event));
      else if (event.type === "upload.updated") this.#held.set(event.data.id, event.data);
    }
  }

  readonly #newestFirst = (a: Upload, b: Upload): number => {
    const timeOf = ({ shared_at, created_at }: Upload) =>
      Date.parse((this.filter.order === "shared" && shared_at) || created_at);
    return timeOf(b) - timeOf(a) || a.id.localeCompare(b.id);
  };

  #belongs(upload: Upload): boolean {
    const { space, status } = this.filter;
    if (space)
      return upload.space === space && upload.status === "approved" && upload.visibility !== "private";
    return status ? upload.status === status : upload.status !== "deleted";
  }

  #publish(hasMore: boolean, isNews: (upload: Upload) => boolean): void {
    const items = [...this.#held.values()].filter((upload) => this.#belongs(upload)).sort(this.#newestFirst);
    const { items: before = [], late = [] } = this.state.value ?? {};
    const known = new Set([...before.map(({ id }) => id), ...late]);
    const joined = items.slice(LATE_BELOW).filter((upload) => !known.has(upload.id) && isNews(upload));
    this.showList({ items, hasMore, late: [...late, ...joined.map(({ id }) => id)] });
  }
}
