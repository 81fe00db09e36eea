import type { Centrifuge } from "centrifuge";
import type { Http } from "./http.js";
import { backoffMs } from "./retry.js";
import { notify, Store, type Unsubscribe } from "./store.js";
import type { AirlockEvent } from "./types.js";
import { EventFilter } from "./versions.js";

// Even with push, a slow re-read renews read URLs and covers an event that the server still owes.
const SLOW_POLL_MS = 60_000;
const RECONNECT_MS = 30_000;
// One watch often follows another at once, and can have its socket.
const LINGER_MS = 2000;

export interface ConnectionState {
  mode: "idle" | "connecting" | "push" | "polling";
}

export interface Follower {
  onEvent: (event: AirlockEvent) => void;
  /** Events may have been missed: read the state again. `isPoll` means that only the clock says so. */
  onGap?: (isPoll: boolean) => void;
}

/** One connection to Centrifugo for as long as anything follows it, and a clock for polling without it. */
export class Live extends Store<ConnectionState> {
  readonly #http: Http;
  readonly #pollMs: number;
  readonly #spaces?: string[];
  readonly #followers = new Set<Follower>();
  readonly #filter = new EventFilter();
  #session?: AbortController;
  #linger?: ReturnType<typeof setTimeout>;
  #lastGap = 0;

  constructor(http: Http, pollMs: number, spaces?: string[]) {
    super({ mode: "idle" });
    this.#http = http;
    this.#pollMs = pollMs;
    this.#spaces = spaces;
  }

  follow(follower: Follower): Unsubscribe {
    clearTimeout(this.#linger);
    this.#followers.add(follower);
    if (!this.#session) this.#open((this.#session = new AbortController()).signal);
    return () => {
      if (!this.#followers.delete(follower) || this.#followers.size > 0) return;
      this.#linger = setTimeout(() => {
        this.#session?.abort();
        this.#session = undefined;
        this.update({ mode: "idle" });
      }, LINGER_MS);
    };
  }

  #open(signal: AbortSignal): void {
    const catchUp = () => {
      const hurry = this.state.mode !== "push" && !document.hidden;
      if (hurry || Date.now() - this.#lastGap >= SLOW_POLL_MS) this.#gap(true);
    };
    const clock = setInterval(catchUp, this.#pollMs);
    signal.addEventListener("abort", () => clearInterval(clock));
    addEventListener("online", () => this.#gap(), { signal });
    document.addEventListener("visibilitychange", catchUp, { signal });
    this.#lastGap = Date.now();
    this.update({ mode: "connecting" });
    void this.#connect(signal);
  }

  async #connect(signal: AbortSignal): Promise<void> {
    const show = (mode: ConnectionState["mode"]) => signal.aborted || this.update({ mode });
    let hasConnected = false;
    const tryLater = () => {
      show("polling");
      setTimeout(() => signal.aborted || this.#connect(signal), hasConnected ? backoffMs(1) : RECONNECT_MS);
    };
    const grant = () =>
      this.#http.request<{ url: string; token: string }>("POST", "/realtime/token", {
        body: { spaces: this.#spaces },
        attempts: 1,
      });

    let socket: Centrifuge;
    try {
      const { url, token } = await grant();
      // Loaded on demand, so that a page that only uploads small files never pays for it.
      const sdk = await import("centrifuge");
      socket = new sdk.Centrifuge(url, { token, getToken: async () => (await grant()).token });
    } catch {
      tryLater();
      return;
    }
    if (signal.aborted) return;
    socket.on("publication", ({ data }) => this.#deliver(data as AirlockEvent));
    socket.on("connected", () => {
      hasConnected = true;
      show("push");
      this.#gap();
    });
    socket.on("connecting", () => this.state.mode === "push" && show("polling"));
    socket.on("error", () => this.state.mode === "connecting" && show("polling"));
    // The SDK reconnects by itself, and says this only when it has given up, as when the user's spaces change.
    socket.on("disconnected", () => signal.aborted || tryLater());
    signal.addEventListener("abort", () => socket.disconnect());
    socket.connect();
  }

  #deliver(event: AirlockEvent): void {
    if (!this.#filter.isNews(event)) return;
    for (const { onEvent } of this.#followers) notify(onEvent, event);
  }

  #gap(isPoll = false): void {
    this.#lastGap = Date.now();
    for (const { onGap } of this.#followers) if (onGap) notify(onGap, isPoll);
  }
}
