import type { AirlockError, HistoryEntry, Reason, Unsubscribe, Upload, Watch } from "airlock-client";
import { sentences, t } from "../lib/i18n";
import { Failure, problemDetail, problemText } from "../lib/problems";
import type { Session } from "../lib/session.svelte";
import { decisionsAfter, readHistory, sendDecision, type Decided, type Verdict } from "./decisions";
import { keepsItsReason, likelyReason } from "./grounds";
import { UnsentText } from "./unsent-text.svelte";
import { evidenceOf, lacksViews, preload } from "./views";
import { describeDecision } from "./wording";

// Views are made on request, so a file that the moderator only steps past should not ask for them.
const LOAD_DELAY_MS = 100;

/** The file in front of the moderator, and the one place that says whether it may be decided. */
export class OpenCase {
  /** The file as it is on screen. Only the moderator replaces it, and a decision covers no more than this. */
  upload: Upload;
  /** The file as it is now, or null once it has been erased. */
  latest: Upload | null;
  history = $state.raw<HistoryEntry[]>([]);
  loading = $state(true);
  error = $state<Error>();
  /** Whether the moderator has shown or clicked this file. It is not enough that the console opened it. */
  chosen = $state(false);
  shown = $state(false);
  downloaded = $state(false);
  deciding = $state(false);
  slideIndex = $state(0);
  /** The verdict that a key has chosen. Nothing is sent until the moderator confirms it. */
  choice = $state<Verdict>();
  readonly note: UnsentText;
  readonly message: UnsentText;

  readonly #session: Session;
  readonly #watch: Watch<Upload>;
  /** The moderator knows of every decision up to this version. */
  #knownVersion: number;
  #reason = $state<Reason>();
  #loads = 0;

  constructor(session: Session, listed: Upload) {
    this.#session = session;
    this.#watch = session.airlock.watchUpload(listed.id);
    this.upload = $state.raw(listed);
    this.latest = $state.raw(listed);
    this.#knownVersion = $state(listed.version);
    this.note = new UnsentText("note", session.user.id, listed.id);
    this.message = new UnsentText("message", session.user.id, listed.id);
  }

  /** The reason that a rejection would name. Without one, the file keeps its own, if that will do. */
  get reason(): Reason | undefined {
    return this.#reason ?? (keepsItsReason(this.upload) ? undefined : likelyReason(this.upload));
  }

  set reason(reason: Reason | undefined) {
    this.#reason = reason;
  }

  readonly evidence = $derived.by(() => evidenceOf(this.upload));

  /** Says how the file was decided or removed since the moderator opened it, if it was. */
  get outcome(): string | undefined {
    if (!this.latest) return this.#session.can("moderator") ? t("obstacle.erased") : t("obstacle.leftGroup");
    const decision = decisionsAfter(this.#knownVersion, this.history).at(-1);
    return decision && describeDecision(decision, this.#session);
  }

  get isLeftToTheSite(): boolean {
    return this.upload.review?.can_decide === false;
  }

  get hasNewReports(): boolean {
    return (this.latest?.review?.revision ?? 0) > (this.upload.review?.revision ?? 0);
  }

  get hasNewVersion(): boolean {
    return (this.latest?.version ?? 0) > this.upload.version;
  }

  /** Load the file, and follow what happens to it until the returned function is called. */
  follow(): Unsubscribe {
    this.loading = true;
    const timer = setTimeout(() => this.load(), LOAD_DELAY_MS);
    const unsubscribe = this.#watch.subscribe(({ value, loading, error }) => {
      if (loading || error) return;
      const isNewVersion = value && value.version !== this.latest?.version;
      this.latest = value;
      if (isNewVersion) void this.#updateHistory();
    });
    return () => {
      clearTimeout(timer);
      unsubscribe();
    };
  }

  async load(): Promise<void> {
    const attempt = ++this.#loads;
    this.loading = true;
    try {
      const upload = await this.#session.airlock.get(this.upload.id);
      const { slides } = evidenceOf(upload);
      const slideIndex = Math.max(
        slides.findIndex(({ deciding }) => deciding),
        0,
      );
      const [history] = await Promise.all([
        readHistory(this.#session.airlock, upload.id),
        preload(slides[slideIndex]),
      ]);
      if (attempt !== this.#loads) return;
      this.#keepLonger(history);
      [this.upload, this.slideIndex, this.error] = [upload, slideIndex, undefined];
    } catch (error) {
      if (attempt !== this.#loads) return;
      this.error = error as Error;
    }
    this.loading = false;
  }

  /** Put on screen whatever has happened since the file was opened, and return whether anything has. */
  catchUp(): boolean {
    if (this.deciding || !(this.hasNewReports || this.hasNewVersion || this.outcome)) return false;
    this.#knownVersion = this.history.at(-1)?.version ?? this.#knownVersion;
    void this.load();
    return true;
  }

  toggle(): void {
    this.shown = !this.shown;
    this.chosen = true;
  }

  /** Return a function that takes back any showing, turning or choice of a reason from now on. */
  remember(): () => void {
    const { shown, chosen, loading, slideIndex } = this;
    const reason = this.#reason;
    return () => Object.assign(this, { shown, chosen, reason }, loading ? {} : { slideIndex });
  }

  /** Go to the next or the previous slide, and return whether there is one. */
  turn(by: 1 | -1): boolean {
    if (this.loading || !this.evidence.slides[this.slideIndex + by]) return false;
    this.slideIndex += by;
    return true;
  }

  /** Return why this verdict cannot be given now, if it cannot. */
  obstacleTo(verdict: Verdict): string | undefined {
    if (this.deciding) return t("obstacle.deciding");
    if (this.outcome) return this.outcome;
    if (this.loading) return t("obstacle.loading");
    if (this.error) return t("obstacle.notLoaded");
    if (this.isLeftToTheSite) return t("obstacle.siteDecides");
    if (verdict === "blocked" && !this.#session.can("moderator")) return t("obstacle.siteBlocks");
    if (!this.chosen) return t("obstacle.unseen");
    if (lacksViews(this.upload) && !this.evidence.player && !this.evidence.slides.length && !this.downloaded)
      return t("obstacle.notShown");
    if (verdict === "approved" && this.upload.review?.block && this.upload.status !== "deleted")
      return t("obstacle.blocked");
  }

  /** Whether this verdict would tell the owner nothing, so that a reason must be chosen first. */
  needsReason(verdict: Verdict): boolean {
    return verdict !== "approved" && !this.reason && !keepsItsReason(this.upload);
  }

  /** Send a verdict with its remarks. If it is not recorded, throw an error that tells the moderator why. */
  async decide(verdict: Verdict): Promise<Decided> {
    this.choice = undefined;
    const obstacle = this.obstacleTo(verdict);
    if (obstacle) throw new Error(obstacle);
    if (this.needsReason(verdict)) {
      this.choice = verdict;
      throw new Error(t("grounds.needed"));
    }
    const remarks = { note: this.note.text, reason: this.reason, message: this.message.text };
    this.deciding = true;
    try {
      const decided = await sendDecision(this.#session, this.upload, verdict, remarks);
      this.note.clear(remarks.note);
      this.message.clear(remarks.message);
      return decided;
    } catch (cause) {
      const error = cause as AirlockError;
      const text = await this.#explain(error);
      throw new Failure(() => text, this.outcome ? undefined : problemDetail(error));
    } finally {
      this.deciding = false;
    }
  }

  async #explain(error: AirlockError): Promise<string> {
    const { code, transient } = error;
    if (transient) return sentences(problemText(error), t("obstacle.safeToRepeat"));
    await Promise.all([this.#watch.refresh(), this.#updateHistory()]);
    if (code === "blocklisted" && !this.outcome) void this.load();
    return this.outcome ?? (code === "stale_version" ? t("obstacle.changed") : problemText(error));
  }

  async #updateHistory(): Promise<void> {
    try {
      this.#keepLonger(await readHistory(this.#session.airlock, this.upload.id));
    } catch (error) {
      this.error = error as Error;
    }
  }

  /** Answers can come out of order, and a history only grows. */
  #keepLonger(history: HistoryEntry[]): void {
    if (history.length > this.history.length) this.history = history;
  }
}
