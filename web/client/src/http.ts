import { AirlockError, unreachable } from "./errors.js";
import { retry, type RetryPolicy } from "./retry.js";
import type { Problem } from "./types.js";

// A cold start can take 30 s, and `complete` waits 10 s more for a verdict.
const TIMEOUT_MS = 45_000;
// The API's own limit. A little past it, the Functions host answers 500 and names no cause.
const LARGEST_BODY_BYTES = 99 * 1024 ** 2;

/**
 * A token, or a function that gets one. The function is called again whenever its last token is refused. If it
 * throws something whose `status` is 401 or 403, the user is signed out. After any other failure it is retried.
 */
export type TokenSource = string | (() => string | Promise<string>);

export interface RequestOptions extends Partial<RetryPolicy> {
  query?: object;
  body?: unknown;
  headers?: Record<string, string>;
}

/** Calls the API: signs each request, retries it, and turns each failure into an `AirlockError`. */
export class Http {
  readonly #base: string;
  readonly #source: TokenSource;
  #token?: Promise<string>;
  #account?: string;

  constructor(url: string, token: TokenSource) {
    this.#base = url.trim().replace(/\/+$/, "");
    this.#source = token;
  }

  request<Result>(method: string, path: string, options: RequestOptions = {}): Promise<Result> {
    const url = new URL(this.#base + path, location.href);
    for (const [name, value] of Object.entries(options.query ?? {})) {
      if (value != null) url.searchParams.set(name, String(value));
    }
    const attempt = async () => {
      const token = this.#currentToken();
      const bearer = await token;
      try {
        return await send<Result>(method, url, bearer, options);
      } catch (error) {
        if (!(error instanceof AirlockError)) throw error;
        const refused = error.status === 401;
        // Requests that fail together share one renewal.
        if (refused && this.#token === token) this.#token = undefined;
        if (!refused || typeof this.#source === "string") throw error;
        return send<Result>(method, url, await this.#currentToken(), options);
      }
    };
    return retry(attempt, { attempts: 3, ...options });
  }

  /** Names this API and the token's user. It only keeps users' tickets apart: the API does the checking. */
  async account(): Promise<string> {
    return (this.#account ??= `${this.#base} ${subjectOf(await this.#currentToken())}`);
  }

  /** A failure is shared by the requests that wait for it, and is then forgotten. */
  #currentToken(): Promise<string> {
    return (this.#token ??= tokenFrom(this.#source).catch((error: unknown) => {
      this.#token = undefined;
      throw error;
    }));
  }
}

async function tokenFrom(source: TokenSource): Promise<string> {
  let token: string;
  try {
    token = (typeof source === "string" ? source : await source()).trim();
  } catch (cause) {
    const { status } = (cause ?? {}) as { status?: number };
    throw status === 401 || status === 403
      ? new AirlockError("unauthorized", "The request for a token was refused.", { status: 401, cause })
      : new AirlockError("token_failed", "Could not get a token.", { transient: true, cause });
  }
  // Such as a sign-in page. No header can hold it, and `fetch` would fail just as it does on a dead network.
  if (/[^ -~]/.test(token))
    throw new AirlockError("unauthorized", "What was given as the token is not one.", { status: 401 });
  return token;
}

async function send<Result>(method: string, url: URL, token: string, options: RequestOptions) {
  const { body, signal } = options;
  const json = JSON.stringify(body) as string | undefined;
  if (json && new Blob([json]).size > LARGEST_BODY_BYTES) {
    throw new AirlockError("too_large", `The request is over the limit of ${LARGEST_BODY_BYTES} bytes.`, {
      status: 413,
    });
  }
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  let response: Response;
  let text: string;
  try {
    response = await fetch(url, {
      method,
      headers: {
        Authorization: `Bearer ${token}`,
        ...(body !== undefined && { "Content-Type": "application/json" }),
        ...options.headers,
      },
      body: json,
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    text = await response.text();
  } catch (cause) {
    throw unreachable(cause);
  }
  const { ok, status } = response;
  if (status === 204) return undefined as Result;
  const answer = parseJson(text);
  if (ok && answer) return answer as Result;
  const {
    code = "bad_response",
    detail = `${url.origin}${url.pathname} answered ${status}, but not as an Airlock app would.`,
    retry_after,
  } = (answer ?? {}) as Partial<Problem>;
  // Another origin can read Retry-After only behind a gateway that exposes it.
  const retryAfterMs = Number(retry_after ?? response.headers.get("Retry-After")) * 1000 || 0;
  throw new AirlockError(code, detail, { status, retryAfterMs });
}

function subjectOf(token: string): string {
  try {
    const claims = atob((token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/"));
    return (JSON.parse(claims) as { sub: string }).sub;
  } catch {
    // The API will refuse it, and say why.
    return "";
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const uploadPath = (id: string, action = ""): string => `/uploads/${encodeURIComponent(id)}${action}`;

export const documentPath = (key: string, action = ""): string =>
  `/documents/${encodeURIComponent(key)}${action}`;

export const jobPath = (id: string): string => `/jobs/${encodeURIComponent(id)}`;
