import type { Live } from "./live.js";
import type { AirlockEvent, Page, Status, Upload } from "./types.js";
import { applyEvent, merge } from "./versions.js";
import { Watch } from "./watch.js";

const UNPUBLISHED: Status[] = [
  "pending",
  "uploading",
  "paused",
  "processing",
  "review",
  "rejected",
  "failed",
];
// A search takes a request for each status, which is too many for every poll. This is just under the minute
// at which watches read when they have push.
const SEARCH_EVERY_MS = 50_000;

export const isUnpublished = ({ status }: Upload): boolean => UNPUBLISHED.includes(status);

export const isUnread = ({ notice }: Upload): boolean => notice === "unread";

type Search = { status: Status } | { notice: "unread" };
const SEARCHES: Search[] = [...UNPUBLISHED.map((status) => ({ status })), { notice: "unread" }];

export interface OwnUploadsSource {
  page: (search?: Search, cursor?: string) => Promise<Page<Upload>>;
  upload: (id: string) => Promise<Upload | undefined>;
  /** Uploads to read whatever their status. */
  wanted: () => Promise<string[]>;
}

/** The caller's uploads by id: the newest, the wanted, and every unpublished or unread one however old. */
export class OwnUploadsWatch extends Watch<ReadonlyMap<string, Upload>> {
  readonly #held = new Map<string, Upload>();
  #searchedAt = 0;

  constructor(
    live: Pick<Live, "follow">,
    private readonly source: OwnUploadsSource,
  ) {
    super(live);
  }

  get held(): ReadonlyMap<string, Upload> {
    return this.#held;
  }

  /** Takes in a copy that came some other way, and tells no subscriber. */
  take(upload: Upload): void {
    this.#held.set(upload.id, merge(this.#held.get(upload.id), upload));
  }

  protected async read(): Promise<void> {
    const startedAt = Date.now();
    const searches = startedAt - this.#searchedAt < SEARCH_EVERY_MS ? [] : SEARCHES;
    const [wanted, newest, ...found] = await Promise.all([
      this.source.wanted(),
      this.source.page(),
      ...searches.map((search) => this.#allWith(search)),
    ]);
    const listed = [...newest.items, ...found.flat()];
    const unlisted = new Set([
      ...wanted,
      ...[...this.#held.values()].filter((each) => isUnpublished(each) || isUnread(each)).map(({ id }) => id),
    ]);
    for (const upload of listed) {
      this.take(upload);
      unlisted.delete(upload.id);
    }
    await Promise.all(
      [...unlisted].map(async (id) => {
        const upload = await this.source.upload(id);
        if (upload) this.take(upload);
        else this.#held.delete(id);
      }),
    );
    if (searches.length > 0) this.#searchedAt = startedAt;
    this.show(new Map(this.#held));
  }

  protected onEvent(event: AirlockEvent): void {
    if (event.audience !== "owner") return;
    if (event.type === "upload.updated") this.take(event.data);
    const held = event.type === "upload.progress" && this.#held.get(event.data.id);
    if (held) this.take(applyEvent(held, event));
    this.update({ value: new Map(this.#held) });
  }

  async #allWith(search: Search, cursor?: string): Promise<Upload[]> {
    const { items, next_cursor } = await this.source.page(search, cursor);
    return next_cursor ? [...items, ...(await this.#allWith(search, next_cursor))] : items;
  }
}
