// The entry point `airlock-client/uppy`. Nothing else in the package imports this file, or Uppy.
import { BasePlugin, EventManager } from "@uppy/core";
import type { Body, Meta, PluginOpts, Uppy, UppyFile } from "@uppy/core";
import type { Airlock } from "./airlock.js";
import { AirlockError } from "./errors.js";
import { en, type Messages } from "./messages/en.js";
import { errorText, reasonText } from "./messages/lookup.js";
import type { TaskState, UploadOptions, UploadTask } from "./task.js";
import type { Upload } from "./types.js";

// Long enough to read a sentence that asks for no action.
const NOTICE_MS = 10_000;

export interface AirlockUploaderOptions<M extends Meta = Meta, B extends Body = Body> extends PluginOpts {
  client: Airlock;
  /** The options of `client.upload`, or a function that gives them for each file. */
  upload?: UploadOptions | ((file: UppyFile<M, B>) => UploadOptions);
  /** Words each notice, reason and error in a language. Without it, reasons and errors are the API's own. */
  messages?: Messages;
  locale?: { strings: Partial<Messages["uppy"]> };
}

/** An Uppy uploader. A file succeeds once it is approved or in review, and its `response.body` is the upload. */
export default class AirlockUploader<M extends Meta, B extends Body> extends BasePlugin<
  AirlockUploaderOptions<M, B>,
  M,
  B
> {
  /** Uppy retries every failed file along with each new one, so rejected bytes are remembered by upload id. */
  readonly #rejected = new WeakMap<Blob, string>();

  constructor(uppy: Uppy<M, B>, options: AirlockUploaderOptions<M, B>) {
    super(uppy, options);
    if (!this.opts.client) throw new TypeError("AirlockUploader needs `client`, an instance of Airlock.");
    this.type = "uploader";
    this.id = options.id ?? "Airlock";
    this.defaultLocale = { strings: { ...en.uppy, ...options.messages?.uppy } };
    this.i18nInit();
  }

  override install(): void {
    this.#setResumable(true);
    this.uppy.addUploader(this.#uploadAll);
  }

  override uninstall(): void {
    this.#setResumable(false);
    this.uppy.removeUploader(this.#uploadAll);
  }

  #setResumable(resumableUploads: boolean): void {
    this.uppy.setState({ capabilities: { ...this.uppy.getState().capabilities, resumableUploads } });
  }

  readonly #uploadAll = async (ids: string[]): Promise<void> => {
    const files = this.uppy.getFilesByIds(ids).filter((file) => !file.error && !file.progress.uploadComplete);
    this.uppy.emit("upload-start", files);
    await Promise.all(files.map((file) => this.#upload(file)));
  };

  async #upload(file: UppyFile<M, B>): Promise<void> {
    const events = new EventManager(this.uppy);
    const removed = new Promise<void>((resolve) => events.onFileRemove(file.id, () => resolve()));
    try {
      // A cancel can wait long for the network, and must not hold up the rest of its batch.
      const upload = await Promise.race([removed, this.#outcome(file, events)]);
      if (upload) this.#showVerdict(file, upload);
    } catch (error) {
      this.#fail(file, this.#worded(error as Error));
    } finally {
      events.remove();
    }
  }

  async #outcome(file: UppyFile<M, B>, events: EventManager<M, B>): Promise<Upload> {
    const { client, upload: given } = this.opts;
    const { data, meta, type } = file;
    if (!(data instanceof Blob)) throw new Error(this.i18n("airlockNotLocal"));
    const rejectedId = this.#rejected.get(data);
    const earlier = rejectedId && (await client.get(rejectedId));
    if (earlier && ["rejected", "review", "approved"].includes(earlier.status)) return earlier;

    // A webcam or an editor gives a plain Blob, and the user may have changed the name.
    const options = typeof given === "function" ? given(file) : given;
    const task = client.upload(new File([data], meta.name, { type }), options);
    this.#obeyControls(file.id, task, events);
    const unsubscribe = task.subscribe((state) => this.#showProgress(file.id, state));
    const stopNotices = this.#announceLimits(task);
    try {
      const upload = await task.outcome;
      if (upload.status === "rejected") this.#rejected.set(data, upload.id);
      return upload;
    } finally {
      unsubscribe();
      stopNotices();
    }
  }

  #obeyControls(id: string, task: UploadTask, events: EventManager<M, B>): void {
    const followPause = () => (this.uppy.getFile(id)?.isPaused ? task.pause() : task.resume());
    events.onPause(id, followPause);
    events.onPauseAll(id, followPause);
    events.onResumeAll(id, followPause);
    // A cancel that fails stays in the ticket, for the user's next client to finish.
    events.onFileRemove(id, () => void task.cancel().catch(() => undefined));
    followPause();
  }

  #showProgress(id: string, { phase, bytes, upload, cancelling }: TaskState): void {
    const file = this.uppy.getFile(id);
    // A file that is removed and added again has the same id, and a new task.
    if (!file?.progress.uploadStarted || cancelling || phase === "cancelled") return;
    const { uploadStarted, bytesTotal } = file.progress;
    this.uppy.emit("upload-progress", file, { uploadStarted, bytesTotal, bytesUploaded: bytes });
    if (phase !== "checking") return;
    // The status bar shows the message only for a file that counts as sent. `upload-success` awaits the verdict.
    this.#setSent(id, true);
    const delay = upload?.delayed === "budget" ? "airlockOverBudget" : "airlockDelayed";
    const message = this.i18n(upload?.delayed ? delay : "airlockChecking");
    this.uppy.emit("postprocess-progress", file, { mode: "indeterminate", message });
  }

  #announceLimits(task: UploadTask): () => void {
    let announced: number | undefined;
    return task.subscribe(({ limitedUntil }) => {
      if (limitedUntil && limitedUntil !== announced) {
        const time = new Date(limitedUntil).toLocaleTimeString(this.opts.messages?.language, {
          timeStyle: "short",
        });
        this.uppy.info(this.i18n("airlockLimited", { time }), "warning", NOTICE_MS);
      }
      announced = limitedUntil;
    });
  }

  #showVerdict(file: UppyFile<M, B>, upload: Upload): void {
    const response = { status: 200, body: upload as unknown as B };
    const { status, error, moderation } = upload;
    if (status === "rejected") {
      const reason = this.#reasonFor(moderation);
      const message = this.i18n("airlockRejected", { file: file.meta.name, reason });
      this.#fail(file, new Error(message), response);
      // Uppy's own notice says only that the upload failed, and keeps the cause in a tooltip.
      return this.uppy.info(message, "error", NOTICE_MS);
    }
    if (status !== "approved" && status !== "review") {
      const failure = error
        ? new AirlockError(error.code, error.message)
        : new Error(this.i18n("airlockDeleted"));
      return this.#fail(file, this.#worded(failure), response);
    }
    if (status === "review")
      this.uppy.info(this.i18n("airlockInReview", { file: file.meta.name }), "warning", NOTICE_MS);
    // A browser opens the permanent link with no token, so only a public file's is of use.
    const uploadURL = upload.file && upload.visibility === "public" ? upload.preview_url : undefined;
    this.uppy.emit("upload-success", this.uppy.getFile(file.id), { ...response, uploadURL });
  }

  #reasonFor(moderation: Upload["moderation"]): string {
    const code = moderation?.reason ?? "other";
    if (this.opts.messages) return reasonText(code, this.opts.messages);
    return moderation?.cause ?? (code === "other" ? "by a moderator" : code.replaceAll("_", " "));
  }

  #worded(error: Error): Error {
    const { messages } = this.opts;
    if (!(messages && error instanceof AirlockError)) return error;
    return new AirlockError(error.code, errorText(error, messages), { ...error, cause: error });
  }

  #fail({ id }: UppyFile<M, B>, error: Error, response?: { status: number; body: B }): void {
    if (!this.uppy.getFile(id)) return;
    this.#setSent(id, false);
    this.uppy.emit("upload-error", this.uppy.getFile(id), error, response);
  }

  #setSent(id: string, uploadComplete: boolean): void {
    const { progress } = this.uppy.getFile(id);
    // The Dashboard offers Retry only for a file that has a percentage.
    const { percentage = 0 } = progress;
    this.uppy.setFileState(id, {
      progress: { ...progress, percentage, uploadComplete, postprocess: undefined },
    });
  }
}
