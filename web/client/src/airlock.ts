import { BatchReader, LARGEST_PAGE } from "./batch.js";
import { sendDocumentFiles, type DocumentFiles } from "./document-files.js";
import { forward, forwardOnce } from "./forwarding.js";
import { documentPath, Http, jobPath, uploadPath, type TokenSource } from "./http.js";
import { OwnerWatch, ReviewsWatch, UploadsWatch, type ListWatch } from "./list-watch.js";
import { Live, type ConnectionState } from "./live.js";
import { Outbox } from "./outbox.js";
import { attachPlayer } from "./playback.js";
import { finishCancels } from "./requests.js";
import { Slots } from "./slots.js";
import type { Readable, Unsubscribe } from "./store.js";
import { UploadTask, type TaskServices, type UploadOptions } from "./task.js";
import { randomKey } from "./tickets.js";
import type {
  Account,
  AirlockEvent,
  BlocklistEntry,
  Decision,
  Destination,
  DocumentChange,
  DocumentPlan,
  HistoryEntry,
  ImportedDocument,
  Job,
  KeptUpload,
  Limits,
  ListedDocument,
  NewRescan,
  NewSuspension,
  NewTakedown,
  Page,
  Paging,
  Policy,
  PolicyChange,
  Reason,
  ReviewFilter,
  ReviewPage,
  Sharing,
  Takedown,
  TextCheck,
  TopStorage,
  Upload,
  UploadFilter,
  Usage,
  Words,
  WordsChange,
} from "./types.js";
import { AccountWatch, DocumentWatch, JobWatch, UploadWatch, type Watch } from "./watch.js";

// Later files wait their turn, so that a dropped folder does not hold hundreds of URLs that expire unused.
const FILES_AT_ONCE = 6;

export interface AirlockOptions {
  /** The API's address, ending in `/api`. */
  url: string;
  token: TokenSource;
  /** Requests to storage at once, over all files. Default 4. */
  parallel?: number;
  /** How often watches read while there is no push. Default 3000. */
  pollMs?: number;
  /** The spaces whose events are pushed. Default: all that the token names. */
  spaces?: string[];
}

/** The client, for one signed-in user. */
export class Airlock {
  /** The user's files that are not simply in a feed, with one item for each however many tabs show it. */
  readonly outbox: Outbox;
  readonly #http: Http;
  readonly #live: Live;
  readonly #batch: BatchReader;
  readonly #services: TaskServices;

  constructor({ url, token, parallel = 4, pollMs = 3000, spaces }: AirlockOptions) {
    if (!Number.isInteger(parallel) || parallel < 1) throw new RangeError("parallel must be 1 or more.");
    if (!(pollMs > 0)) throw new RangeError("pollMs must be above 0.");
    this.#http = new Http(url, token);
    this.#live = new Live(this.#http, pollMs, spaces);
    this.#batch = new BatchReader(this.#http);
    this.#services = {
      http: this.#http,
      files: new Slots(Math.max(FILES_AT_ONCE, parallel)),
      connections: new Slots(parallel),
      watchUpload: (id) => this.watchUpload(id),
    };
    this.outbox = new Outbox(this.#services, this.#live, {
      page: (search, cursor) => this.#poll("/uploads", { ...search, cursor, limit: search && LARGEST_PAGE }),
      upload: (id) => this.#batch.read(id),
    });
    void finishCancels(this.#http);
  }

  /** Starts at once. If an upload of the same file with the same options was cut short, carries on with it. */
  upload(file: File, options: UploadOptions = {}): UploadTask {
    return new UploadTask(this.#services, file, options);
  }

  get(id: string): Promise<Upload> {
    return this.#http.request("GET", uploadPath(id));
  }

  list(query: UploadFilter & Paging = {}): Promise<Page<Upload>> {
    return this.#http.request("GET", "/uploads", { query });
  }

  /** Up to 100 uploads in one request, in the order asked for, less those that the caller may not see. */
  async getMany(ids: string[]): Promise<Upload[]> {
    if (ids.length === 0) return [];
    return (await this.#http.request<Page<Upload>>("GET", "/uploads", { query: { ids: ids.join() } })).items;
  }

  share(id: string, sharing: Sharing): Promise<Upload> {
    return this.#http.request("PATCH", uploadPath(id), { body: sharing });
  }

  /** Makes a new upload of the user's from an approved file. It may be held by the destination's policy. */
  forward(id: string, destination: Destination = {}): Promise<Upload> {
    return forward(this.#http, id, destination, randomKey());
  }

  /**
   * Forwards as a button should. A repeat returns the user's earlier copy for as long as that is there, and a
   * copy that the destination refuses is returned with its reason, and deleted.
   */
  forwardOnce(id: string, destination: Destination = {}): Promise<Upload> {
    return forwardOnce(this.#http, id, destination);
  }

  delete(id: string): Promise<void> {
    return this.#http.request("DELETE", uploadPath(id));
  }

  report(id: string, reason: string, category?: Reason): Promise<void> {
    return this.#http.request("POST", uploadPath(id, "/reports"), { body: { reason, category } });
  }

  appeal(id: string, message: string): Promise<Upload> {
    return this.#http.request("POST", uploadPath(id, "/appeal"), { body: { message } });
  }

  /** Plays an approved video or sound file in the element, renewing its read URL, until the result is called. */
  attachPlayer(media: HTMLMediaElement, upload: Upload): Unsubscribe {
    return attachPlayer(media, upload, () => this.get(upload.id));
  }

  limits(): Promise<Limits> {
    return this.#http.request("GET", "/limits");
  }

  /** A space's own rules. A member gets only `kinds` and `max_bytes`. */
  policy(space: string): Promise<Policy> {
    return this.#http.request("GET", "/policy", { query: { space } });
  }

  /** With the `version` that was read, it fails with `stale_version` if a colleague has saved since. */
  setPolicy(space: string, policy: PolicyChange): Promise<Policy> {
    return this.#http.request("PUT", "/policy", { query: { space }, body: policy });
  }

  deletePolicy(space: string): Promise<void> {
    return this.#http.request("DELETE", "/policy", { query: { space } });
  }

  /** The site's words, other than those of `BLOCKED_WORDS`. */
  words(): Promise<Words> {
    return this.#http.request("GET", "/words");
  }

  /** With the `version` that was read, it fails with `stale_version` if a colleague has saved since. */
  setWords(change: WordsChange): Promise<Words> {
    return this.#http.request("PUT", "/words", { body: change });
  }

  /** Judges a post, a caption or a name. It needs the role `service`, which no member's page may hold. */
  checkText(text: string, space?: string): Promise<TextCheck> {
    return this.#http.request("POST", "/text-checks", { body: { text, space } });
  }

  /**
   * Starts an import. With `files`, it first sends those that the text names and the document lacks.
   * With the `version` that was read, it fails with `stale_version` if the document has been edited since.
   */
  async putDocument(key: string, change: DocumentChange, files?: DocumentFiles): Promise<ImportedDocument> {
    const sent = files && { files: await sendDocumentFiles(this.#services, key, change, files) };
    return this.#http.request("PUT", documentPath(key), { body: { ...change, ...sent } });
  }

  /** What `putDocument` would import, keep, refuse and skip. Nothing is stored or fetched. */
  dryRunDocument(key: string, change: DocumentChange): Promise<DocumentPlan> {
    return this.#http.request("POST", documentPath(key, "/dry-run"), { body: change });
  }

  /** Fetches the links that failed again. */
  retryDocument(key: string): Promise<ImportedDocument> {
    return this.#http.request("POST", documentPath(key, "/retry"));
  }

  listDocuments(query: Paging = {}): Promise<Page<ListedDocument>> {
    return this.#http.request("GET", "/documents", { query });
  }

  getDocument(key: string): Promise<ImportedDocument> {
    return this.#http.request("GET", documentPath(key));
  }

  deleteDocument(key: string): Promise<void> {
    return this.#http.request("DELETE", documentPath(key));
  }

  reviews(query: ReviewFilter & Paging = {}): Promise<ReviewPage> {
    return this.#http.request("GET", "/reviews", { query });
  }

  decide(id: string, decision: Decision): Promise<Upload> {
    return this.#http.request("POST", uploadPath(id, "/decision"), { body: decision });
  }

  history(id: string, query: Paging = {}): Promise<Page<HistoryEntry>> {
    return this.#http.request("GET", uploadPath(id, "/history"), { query });
  }

  blocklist(query: Paging = {}): Promise<Page<BlocklistEntry>> {
    return this.#http.request("GET", "/blocklist", { query });
  }

  unblock(entryId: string): Promise<void> {
    return this.#http.request("DELETE", `/blocklist/${encodeURIComponent(entryId)}`);
  }

  /** A user's counts and any suspension. By default, the user is the caller. */
  account(owner?: string): Promise<Account> {
    return this.#http.request("GET", "/account", { query: { owner } });
  }

  /** Bars a user from posting, whatever token they hold. Their files stay up until `takeDown`. */
  suspend(owner: string, suspension: NewSuspension): Promise<Account> {
    return this.#http.request("PUT", "/suspension", { query: { owner }, body: suspension });
  }

  liftSuspension(owner: string): Promise<void> {
    return this.#http.request("DELETE", "/suspension", { query: { owner } });
  }

  /** Keeps every original and history of a user through deletion, erasure and expiry. */
  placeHold(owner: string, note: string): Promise<Account> {
    return this.#http.request("PUT", "/hold", { query: { owner }, body: { note } });
  }

  /** Lifts a legal hold, and destroys what only the hold has kept. */
  liftHold(owner: string): Promise<void> {
    return this.#http.request("DELETE", "/hold", { query: { owner } });
  }

  /** Every upload of a user, with its history and the original that is kept. */
  originals(query: { owner: string } & Paging): Promise<Page<KeptUpload>> {
    return this.#http.request("GET", "/originals", { query });
  }

  /** Rejects a user's approved and held files, and their copies. A repeat runs the same takedown again. */
  takeDown(takedown: NewTakedown): Promise<Job> {
    return this.#http.request("POST", "/takedowns", { body: takedown });
  }

  /** The recent takedowns of a user's files, newest first. Each has the id of its job. */
  takedowns(query: { owner: string; space?: string } & Paging): Promise<Page<Takedown>> {
    return this.#http.request("GET", "/takedowns", { query });
  }

  /** Puts back each file that nobody has decided since. It lifts no suspension. */
  undoTakedown(id: string): Promise<Job> {
    return this.#http.request("DELETE", `/takedowns/${encodeURIComponent(id)}`);
  }

  /** Applies today's words, lists and policies to stored files. A dry run only counts the changes. */
  rescan(rescan: NewRescan = {}): Promise<Job> {
    return this.#http.request("POST", "/rescans", { body: rescan });
  }

  /** How far some work over many files, such as an erasure, has come. */
  job(id: string): Promise<Job> {
    return this.#http.request("GET", jobPath(id));
  }

  /** Each UTC day's counts and cost, for an admin. Days are such as `2030-01-31`. Default: the last 30. */
  usage(query: { from?: string; to?: string } = {}): Promise<Usage> {
    return this.#http.request("GET", "/usage", { query });
  }

  /** The owners or the spaces that store the most, for an admin. */
  topStorage(query: { by?: "owner" | "space"; limit?: number } = {}): Promise<TopStorage> {
    return this.#http.request("GET", "/usage/top", { query });
  }

  watchUpload(id: string): Watch<Upload> {
    return new UploadWatch(this.#live, id, () => this.#batch.read(id));
  }

  watchUploads(query: UploadFilter & Pick<Paging, "limit"> = {}): ListWatch {
    const fetchPage = (cursor?: string) => this.#poll<Page<Upload>>("/uploads", { ...query, cursor });
    return query.owner
      ? new OwnerWatch(this.#live, fetchPage, query.owner)
      : new UploadsWatch(this.#live, fetchPage, query);
  }

  watchReviews(query: ReviewFilter & Pick<Paging, "limit"> = {}): ListWatch {
    return new ReviewsWatch(this.#live, (cursor) => this.#poll("/reviews", { ...query, cursor }));
  }

  watchDocument(key: string): Watch<ImportedDocument> {
    return new DocumentWatch(this.#live, key, () => this.#poll(documentPath(key)));
  }

  /** Without `owner`, it follows the caller's suspension by its events. With one, it reads once a minute. */
  watchAccount(owner?: string): Watch<Account> {
    return new AccountWatch(this.#live, () => this.#poll("/account", { owner }), owner === undefined);
  }

  /** Reads a job every second for as long as it is `running`. */
  watchJob(id: string): Watch<Job> {
    return new JobWatch(() => this.#poll(jobPath(id)));
  }

  /** Pushed events, less stale ones. `onGap` means that some may have been missed, and repeats without push. */
  onEvent(onEvent: (event: AirlockEvent) => void, onGap?: () => void): Unsubscribe {
    return this.#live.follow({ onEvent, onGap });
  }

  /** How watches are being kept current. Subscribing to it opens no connection. */
  get connection(): Readable<ConnectionState> {
    return this.#live;
  }

  /** One try: a watch shows its error at once, and tries again by itself. */
  #poll<Result>(path: string, query?: object): Promise<Result> {
    return this.#http.request("GET", path, { query, attempts: 1 });
  }
}
