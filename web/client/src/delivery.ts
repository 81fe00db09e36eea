import type { ChosenFile } from "./chosen-file.js";
import { hasCode, unreadable, type AirlockError } from "./errors.js";
import { uploadPath, type Http } from "./http.js";
import { whileLocked } from "./locks.js";
import { create, withdraw } from "./requests.js";
import { PATIENT, retry, type RetryPolicy } from "./retry.js";
import type { Slots } from "./slots.js";
import { tickets, type Ticket } from "./tickets.js";
import { sendMissingParts } from "./transfer.js";
import { isUnfinished, type Upload, type UploadWithTarget } from "./types.js";

const COMMIT_ATTEMPTS = 3;

export interface DeliveryServices {
  http: Http;
  files: Slots;
  connections: Slots;
}

export interface DeliveryListener {
  onUpload: (upload: Upload) => void;
  onProgress: (bytes: number) => void;
  onWait: RetryPolicy["onWait"];
  onSent: () => void;
}

type Policy = RetryPolicy & { signal: AbortSignal };

/** Gets one ticket's file to the server: creates the upload, sends what is missing, and completes it. */
export class Delivery {
  /** Whether the ticket's upload is older than this choice of the file, and may have ended since. */
  #inherited: boolean;
  #id?: string;

  constructor(
    private readonly services: DeliveryServices,
    private readonly chosen: ChosenFile,
    public ticket: Ticket,
    private readonly listener: DeliveryListener,
  ) {
    this.#inherited = Boolean(ticket.requested);
  }

  /** Returns the upload once it needs no more bytes. After `signal` has stopped it, it may be run again. */
  async run(signal: AbortSignal): Promise<Upload> {
    const policy = { ...PATIENT, signal, onWait: this.listener.onWait };
    if (!this.ticket.requested) await this.#awaitEarlierCancel(signal);
    if (this.#inherited) await this.#replaceIfEnded(policy);
    return whileLocked(this.ticket.key, signal, async () => {
      for (let commits = 1; ; commits++) {
        try {
          const id = await this.services.files.run(signal, () => this.#send(policy));
          signal.throwIfAborted();
          return await this.#complete(id, signal);
        } catch (error) {
          // Under the lock, so that it cannot land after another tab has resumed.
          if (signal.aborted && !this.ticket.cancel) await this.#reportPause();
          if (!hasCode(error, "parts_missing") || commits === COMMIT_ATTEMPTS) throw error;
        }
      }
    });
  }

  /** A file that was cancelled and chosen again takes its earlier upload back, if the cancel came too late. */
  async #awaitEarlierCancel(signal: AbortSignal): Promise<void> {
    const own = this.ticket;
    for (const earlier of tickets.alike(own)) {
      if (earlier.cancel === "pending") await withdraw(this.services.http, earlier);
      const isPosted = earlier.cancel === "too_late" && (await this.chosen.matchesSent(earlier));
      signal.throwIfAborted();
      if (!isPosted) continue;
      [this.ticket, this.#inherited] = [earlier, true];
      tickets.remove(own);
      return tickets.change(earlier, { cancel: null });
    }
  }

  /** Takes a new ticket if the earlier upload of this file has failed or been deleted. */
  async #replaceIfEnded(policy: Policy): Promise<void> {
    const { http } = this.services;
    const upload = await retry(() => create(http, this.ticket, { attempts: 1 }), policy).catch((error) => {
      if ((error as AirlockError).status !== 409) throw error;
    });
    policy.signal.throwIfAborted();
    this.#inherited = false;
    if (upload && upload.status !== "deleted" && upload.status !== "failed") return this.#learn(upload);
    // An expired upload holds nothing, and would be listed as a failure beside its successor.
    if (upload?.error?.code === "expired") await http.request("DELETE", uploadPath(upload.id), PATIENT);
    const ended = this.ticket;
    const { account, body, fingerprint, key } = ended;
    // A cancel that is over was meant for the earlier upload alone.
    const cancel = ended.cancel === "pending" ? "pending" : null;
    // Tabs that both find it ended must agree on the next key.
    this.ticket = tickets.add({ account, body, fingerprint, cancel, key: `${key}+` });
    tickets.remove(ended);
  }

  async #send(policy: Policy): Promise<string> {
    const { http, connections } = this.services;
    const { chosen, ticket } = this;
    // Another tab may have sent parts since the ticket was matched.
    if (!(await chosen.matchesSent(ticket))) throw unreadable();
    // Only the waits between tries are cut short, so that a create that is under way brings its id.
    let upload = this.#id ? undefined : await retry(() => create(http, ticket, { attempts: 1 }), policy);
    if (upload) this.#learn(upload);
    const id = this.#id as string;
    try {
      upload ??= await http.request<UploadWithTarget>("POST", uploadPath(id, "/resume"), policy);
      if (!isUnfinished(upload)) return id;
      await sendMissingParts({
        http,
        connections,
        file: chosen.file,
        upload,
        policy,
        beforePart: (start, end) => chosen.noteSending(ticket, start, end),
        onProgress: this.listener.onProgress,
      });
    } catch (error) {
      // It has moved on without us, by another tab or the Blob trigger. Completing it shows where to.
      if (!hasCode(error, "wrong_status")) throw error;
    }
    return id;
  }

  async #complete(id: string, signal: AbortSignal): Promise<Upload> {
    const { http } = this.services;
    const policy = { ...PATIENT, signal };
    this.listener.onSent();
    try {
      return await http.request("POST", uploadPath(id, "/complete"), { ...policy, query: { wait: true } });
    } catch (error) {
      if (!hasCode(error, "wrong_status")) throw error;
      return http.request("GET", uploadPath(id), policy);
    }
  }

  /** Only the owner's other devices need to hear of a pause, so a failure is of no account. */
  async #reportPause(): Promise<void> {
    if (!this.#id) return;
    const path = uploadPath(this.#id, "/pause");
    await this.services.http.request("POST", path, { attempts: 1 }).catch(() => undefined);
  }

  #learn(created: UploadWithTarget): void {
    // The target is a secret, and applications log and store their state.
    const upload: Upload & { target?: unknown } = { ...created };
    delete upload.target;
    this.#id = upload.id;
    this.listener.onUpload(upload);
  }
}
