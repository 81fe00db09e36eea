/** Notes and messages that have not been sent yet. They outlast a change of file, a reload and a new sign-in. */

export class UnsentText {
  readonly #key: string;
  #text: string;

  constructor(field: "note" | "message", userId: string, uploadId: string) {
    this.#key = `airlock.${field}.${uploadId}.${userId}`;
    this.#text = $state(sessionStorage.getItem(this.#key) ?? "");
  }

  get text(): string {
    return this.#text;
  }

  set text(text: string) {
    this.#text = text;
    if (text) sessionStorage.setItem(this.#key, text);
    else sessionStorage.removeItem(this.#key);
  }

  /** Forget what has been sent, unless the moderator has typed on since. */
  clear(sent: string): void {
    if (this.#text === sent) this.text = "";
  }
}
