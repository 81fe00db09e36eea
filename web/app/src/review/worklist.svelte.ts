import type { ListWatch, ReviewFilter, Unsubscribe, Upload, UploadList, WatchState } from "airlock-client";
import { sentences, t } from "../lib/i18n";
import type { Failure } from "../lib/problems";
import type { Session } from "../lib/session.svelte";
import { say } from "../lib/toasts.svelte";
import type { Decided, Verdict } from "./decisions";
import { isTyping } from "./keys";
import { OpenCase } from "./open-case.svelte";
import { ShuffledOrder } from "./order";
import { titleOf } from "./wording";

const PAGE_SIZE = 50;
// Enough to catch a slip. Older rejections have a list of their own.
const DECISIONS_KEPT = 5;
const DONE = {
  approved: "decision.didApprove",
  rejected: "decision.didReject",
  blocked: "decision.didBlock",
} as const;

/**
 * A list of files, and the one that is open. That changes only by the moderator's own act: if it followed
 * the list, someone else's decision could put another file under a finger that is on its way to a key.
 */
export class Worklist {
  readonly watch: ListWatch;
  state: WatchState<UploadList>;
  current = $state.raw<OpenCase>();
  /** The moderator's latest decisions here, newest first. */
  decided = $state.raw<Decided[]>([]);

  readonly #session: Session;
  readonly #order?: ShuffledOrder;
  /** The last listed file to be opened. Steps count from its place, even after it has left the list. */
  #place?: Upload;
  /** The listed files in order, with `#place` among them. */
  #sequence = $state.raw<Upload[]>([]);

  constructor(
    session: Session,
    readonly filter: ReviewFilter = {},
  ) {
    this.#session = session;
    this.#order = filter.status ? undefined : new ShuffledOrder();
    this.watch = session.airlock.watchReviews({ ...filter, limit: PAGE_SIZE });
    this.state = $state.raw(this.watch.state);
  }

  readonly items = $derived(this.#sequence.filter((upload) => this.#isListed(upload)));

  /** Keep the list current until the returned function is called. Its first file is opened once. */
  follow(): Unsubscribe {
    return this.watch.subscribe((state) => {
      const isFirstRead = !this.state.value;
      this.state = state;
      this.#arrange(state.value?.items ?? []);
      if (isFirstRead) this.#open(this.items[0]);
    });
  }

  choose(upload: Upload): void {
    if (upload.id === this.current?.upload.id) this.current.catchUp();
    else this.#open(upload);
    if (this.current) this.current.chosen = true;
  }

  async step(by: 1 | -1): Promise<void> {
    if (by === 1 && !this.#neighbour(1) && this.state.value?.hasMore) await this.watch.more();
    const isOnList = this.items.some(({ id }) => id === this.current?.upload.id);
    const next = this.#neighbour(by) ?? (isOnList ? undefined : this.items[0]);
    if (next) this.#open(next);
    else say(t(by === 1 ? "keys.noNextFile" : "keys.noPreviousFile"), "bad");
  }

  /** Decide the open file, say what came of it, and open the next. */
  async decide(verdict: Verdict): Promise<void> {
    const file = this.current;
    if (!file) return;
    const name = titleOf(file.upload);
    let decided: Decided;
    try {
      decided = await file.decide(verdict);
    } catch (error) {
      const { message, detail } = error as Failure;
      return say(sentences(t("decision.none", { name }), message), "bad", detail);
    }
    const { id, review } = decided.upload;
    this.decided = [decided, ...this.decided.filter(({ upload }) => upload.id !== id)].slice(
      0,
      DECISIONS_KEPT,
    );
    say(sentences(t(DONE[verdict], { name }), review?.since && t("decision.newerReport")));
    void this.watch.refresh();
    // Taking the note field away would turn the rest of a sentence into shortcuts.
    if (this.current === file && !isTyping())
      this.#open(this.#neighbour(1) ?? this.items.find((upload) => upload.id !== id));
  }

  /** Open a decided file again, so that the moderator sees it before they give it another verdict. */
  undo(decided = this.decided[0]): void {
    if (decided) this.choose(decided.upload);
    else say(t("keys.nothingToUndo"), "bad");
  }

  #open(upload?: Upload): void {
    this.current = upload && new OpenCase(this.#session, upload);
    if (upload && this.items.includes(upload)) this.#place = upload;
  }

  #arrange(listed: Upload[]): void {
    const place = this.#place;
    const sequence = [...listed];
    if (place && !listed.some(({ id }) => id === place.id)) sequence.splice(this.#placeIndex(), 0, place);
    this.#sequence = this.#order?.sort(sequence, place) ?? sequence;
  }

  /** A file that was just decided is left out at once, before the list has been read again. */
  #isListed(listed: Upload): boolean {
    const isDecided = this.decided.some(
      ({ upload }) => upload.id === listed.id && upload.version > listed.version,
    );
    return !isDecided && Boolean(this.state.value?.items.includes(listed));
  }

  #placeIndex(): number {
    return this.#sequence.findIndex(({ id }) => id === this.#place?.id);
  }

  #neighbour(by: 1 | -1): Upload | undefined {
    const index = this.#placeIndex();
    const onward = by === 1 ? this.#sequence.slice(index + 1) : this.#sequence.slice(0, index).reverse();
    return onward.find((upload) => this.#isListed(upload));
  }
}
