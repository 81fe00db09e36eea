import type { ListWatch, ReviewFilter, Unsubscribe, Upload, UploadList, WatchState } from "airlock-client";
import { sentences, t } from "../lib/i18n";
import type { Failure } from "../lib/problems";
import type { Session } from "../lib/session.svelte";
import { say } from "../lib/toasts.svelte";
import type { Decided, Verdict } from "./decisions";
import { isTyping } from "./keys";
import { OpenCase } from "./open-case.svelte";
import { priorityOf, ShuffledOrder } from "./order";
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
  filter: ReviewFilter;
  watch: ListWatch;
  state: WatchState<UploadList>;
  current = $state.raw<OpenCase>();
  /** The moderator's latest decisions here, newest first. */
  decided = $state.raw<Decided[]>([]);

  readonly #session: Session;
  readonly #order = new ShuffledOrder();
  /** The ids of the files that have been open. */
  // eslint-disable-next-line svelte/prefer-svelte-reactivity
  readonly #opened = new Set<string>();
  /** The last listed file to be opened. Steps count from its place, even after it has left the list. */
  #place?: Upload;
  /** The listed files in order, with `#place` among them. */
  #sequence = $state.raw<Upload[]>([]);

  constructor(session: Session, filter: ReviewFilter) {
    this.#session = session;
    this.filter = $state.raw(filter);
    this.watch = $state.raw(this.#newWatch());
    this.state = $state.raw(this.watch.state);
  }

  readonly items = $derived(this.#sequence.filter((upload) => this.#isListed(upload)));

  /** The length of the whole list, less any file that was decided here since it was read. */
  get total(): number {
    const { total = 0, items = [] } = this.state.value ?? {};
    return Math.max(total - items.length, 0) + this.items.length;
  }

  get isNarrowed(): boolean {
    return Boolean(this.filter.reason || this.filter.kind || this.filter.owner);
  }

  /** Start again with another order or filter. The new `watch` has to be followed. */
  change(change: ReviewFilter): void {
    this.filter = { ...this.filter, ...change };
    this.watch = this.#newWatch();
    [this.state, this.current, this.#place, this.#sequence] = [this.watch.state, undefined, undefined, []];
  }

  /** Keep the list current until the returned function is called. Its first file is opened once. */
  follow(): Unsubscribe {
    const { watch } = this;
    return watch.subscribe((state) => {
      if (watch !== this.watch) return;
      const isFirstRead = !this.state.value;
      this.state = state;
      this.#arrange(state.value?.items ?? []);
      if (isFirstRead && !this.current) this.#open(this.items[0]);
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
    if (this.current === file && !isTyping()) this.#open(this.#nextAfter(id));
  }

  /** Open a decided file again, so that the moderator sees it before they give it another verdict. */
  undo(decided = this.decided[0]): void {
    if (decided) this.choose(decided.upload);
    else say(t("keys.nothingToUndo"), "bad");
  }

  #newWatch(): ListWatch {
    return this.#session.airlock.watchReviews({ ...this.filter, limit: PAGE_SIZE });
  }

  /** Return the next file down the list, unless a graver one that has not been open stands further up. */
  #nextAfter(id: string): Upload | undefined {
    const next = this.#neighbour(1) ?? this.items.find((upload) => upload.id !== id);
    if (!next || this.filter.order !== "priority") return next;
    return (
      this.items.find((each) => priorityOf(each) > priorityOf(next) && !this.#opened.has(each.id)) ?? next
    );
  }

  #open(upload?: Upload): void {
    if (upload) this.#opened.add(upload.id);
    this.current = upload && new OpenCase(this.#session, upload);
    if (upload && this.items.includes(upload)) this.#place = upload;
  }

  #arrange(listed: Upload[]): void {
    const place = (this.#place = listed.find(({ id }) => id === this.#place?.id) ?? this.#place);
    const sequence = [...listed];
    if (place && !listed.some(({ id }) => id === place.id)) sequence.splice(this.#placeIndex(), 0, place);
    this.#sequence = this.filter.order === "priority" ? this.#order.sort(sequence, place) : sequence;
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
