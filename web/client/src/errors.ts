/**
 * Every failure. `code` is the API's own, or one of the client's:
 * `network`, `storage`, `bad_response`, `token_failed`, `file_unreadable`, `insecure_page`, `cancelled`.
 */
export class AirlockError extends Error {
  override readonly name = "AirlockError";
  readonly code: string;
  /** The HTTP status, or 0 if there was no answer. */
  readonly status: number;
  /** Whether the same request might succeed later. */
  readonly transient: boolean;
  /** How long the server asked us to wait. */
  readonly retryAfterMs: number;

  constructor(
    code: string,
    message: string,
    details: { status?: number; transient?: boolean; retryAfterMs?: number; cause?: unknown } = {},
  ) {
    super(message, details);
    this.code = code;
    this.status = details.status ?? 0;
    this.transient = details.transient ?? (this.status >= 500 || this.status === 408 || this.status === 429);
    this.retryAfterMs = details.retryAfterMs ?? 0;
  }
}

export const hasCode = (error: unknown, code: string): boolean =>
  error instanceof AirlockError && error.code === code;

/** A browser tells a page nothing about why a request got no answer. Its console has the details. */
export function unreachable(cause?: unknown): AirlockError {
  const advice = navigator.onLine ? "Check your connection." : "You are offline.";
  return new AirlockError("network", `No answer from the server. ${advice}`, { transient: true, cause });
}

export function unreadable(cause?: unknown): AirlockError {
  const message = "The file cannot be read. It is a folder, or was moved or changed after it was chosen.";
  return new AirlockError("file_unreadable", message, { cause });
}
