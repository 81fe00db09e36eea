import type { ImportedDocument } from "airlock-client";
import type { Folder } from "./folder";
import { audienceOf, withoutData, type Audience } from "./wording";

interface Fields {
  markdown: string;
  remote: boolean;
  audience: Audience;
  /** The path of the dropped document that the text came from, or nothing for a pasted text. */
  path: string;
  /** Of that document as it was dropped, which tells it from another conversion with the same names. */
  fingerprint: string;
  /** Of the document that this is an edit of. */
  version: number | null;
}

interface Sent {
  key: string;
  markdown: string;
  /** The files of its folder that no link led to. */
  unsent?: string[];
}

export const KEY_PREFIX = "pasted-";
const BLANK: Fields = {
  markdown: "",
  remote: false,
  audience: "public",
  path: "",
  fingerprint: "",
  version: null,
};

/** A text that has not been imported yet. It outlasts the screen and, without its files, a reload. */
export class Draft {
  fields = $state({ ...BLANK });
  folder = $state.raw<Folder>();
  /** False if the text is too large for the browser's storage. */
  isSaved = $state(true);
  /** How many of its files have been sent, while it is being imported. */
  sending = $state.raw<{ done: number; total: number }>();
  error = $state.raw<Error>();
  /** Whether it was refused because the document has changed, and waits for the writer's word. */
  isStale = $state(false);
  /** Never saved: two tabs that restore one draft must not overwrite each other's document. */
  readonly key: string;
  #saved: string | null;

  constructor(
    private readonly storageKey: string,
    key?: string,
  ) {
    this.key = key ?? KEY_PREFIX + crypto.randomUUID();
    this.#saved = localStorage.getItem(storageKey);
    Object.assign(this.fields, JSON.parse(this.#saved ?? "{}"));
  }

  save(): void {
    const text = JSON.stringify(this.fields);
    if (text === (this.#saved ?? JSON.stringify(BLANK))) return;
    try {
      localStorage.setItem(this.storageKey, text);
      [this.#saved, this.isSaved] = [text, true];
    } catch {
      this.unsave();
      this.isSaved = false;
    }
  }

  /** Removes the stored copy, unless another tab has replaced it with a draft of its own. */
  unsave(): void {
    if (localStorage.getItem(this.storageKey) === this.#saved) localStorage.removeItem(this.storageKey);
    this.#saved = null;
  }
}

/** One user's drafts: one for a new document, and one for each document that is being edited. */
export class Drafts {
  fresh: Draft;
  /** The text that this tab last imported, to compare with. The server keeps only the rewritten one. */
  sent: Sent | null;
  /** The answer to this tab's last import, which a watch takes a moment to catch up with. */
  #answer = $state.raw<ImportedDocument>();
  #edits = $state.raw<Record<string, Draft | undefined>>({});

  constructor(private readonly user: string) {
    this.fresh = $state.raw(new Draft(this.#storageKey()));
    this.sent = $state.raw(JSON.parse(sessionStorage.getItem(this.#sentKey) ?? "null"));
  }

  editOf(key: string): Draft | undefined {
    return Object.hasOwn(this.#edits, key) ? this.#edits[key] : undefined;
  }

  /** Returns a document as it was read, or as this tab has changed it since. */
  latest(read: ImportedDocument | null): ImportedDocument | null {
    const answer = this.#answer;
    return read && answer?.key === read.key && answer.version > read.version ? answer : read;
  }

  /** Takes up an edit that an earlier visit left unfinished, if there is one. */
  resumeEdit(key: string): void {
    if (!this.editOf(key) && localStorage.getItem(this.#storageKey(key)))
      this.#edits = { ...this.#edits, [key]: new Draft(this.#storageKey(key), key) };
  }

  startEdit(imported: ImportedDocument): void {
    const { key, remote, version } = imported;
    const draft = new Draft(this.#storageKey(key), key);
    draft.fields = {
      ...BLANK,
      markdown: editableText(imported),
      remote,
      audience: audienceOf(imported),
      version,
    };
    this.#edits = { ...this.#edits, [key]: draft };
  }

  discard(draft: Draft): void {
    draft.unsave();
    if (draft === this.fresh) this.fresh = new Draft(this.#storageKey());
    else this.#edits = { ...this.#edits, [draft.key]: undefined };
  }

  /** Ends a draft that has been imported. A folder with more documents stays at hand for the next one. */
  finish(draft: Draft, answer: ImportedDocument, unsent: string[]): void {
    const { key, folder, fields } = draft;
    const isNew = draft === this.fresh;
    this.discard(draft);
    if (isNew && folder && folder.documents.length > 1) {
      this.fresh.folder = folder;
      Object.assign(this.fresh.fields, { remote: fields.remote, audience: fields.audience });
    }
    this.#answer = answer;
    this.#noteSent({ key, markdown: withoutData(fields.markdown), unsent });
  }

  /** Drops all that this browser holds of a document that has been deleted. */
  forget(key: string): void {
    const draft = this.editOf(key);
    if (draft) this.discard(draft);
    if (this.sent?.key === key) this.#noteSent(null);
  }

  #noteSent(sent: Sent | null): void {
    this.sent = sent;
    try {
      sessionStorage.setItem(this.#sentKey, JSON.stringify(sent));
    } catch {
      sessionStorage.removeItem(this.#sentKey); // It is too large to outlast a reload.
    }
  }

  get #sentKey(): string {
    return `airlock.import.${this.user}`;
  }

  #storageKey(key = ""): string {
    return `airlock.draft/${key}/${this.user}`;
  }
}

const byUser = new Map<string, Drafts>(); // eslint-disable-line svelte/prefer-svelte-reactivity

export function draftsOf(user: string): Drafts {
  const drafts = byUser.get(user) ?? new Drafts(user);
  byUser.set(user, drafts);
  return drafts;
}

/** The text with each failed link at its first address, where the writer can correct it. */
function editableText({ markdown, links }: ImportedDocument): string {
  const escape = (character: string) =>
    `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  return links
    .filter(({ status, source }) => status === "failed" && !source.endsWith("…"))
    .reduce(
      (text, { preview_url, source }) =>
        text.replaceAll(preview_url, () => source.replace(/[ ()<>"'|\\]/g, escape)),
      markdown,
    );
}
