/** What a converter wrote, as the user drops or chooses it: a folder, a ZIP, or loose files. */
import { unzipRaw } from "unzipit";
import { formatBytes } from "../lib/formats";
import { t } from "../lib/i18n";
import { Failure } from "../lib/problems";

// A file is hashed in memory. The server's own limit is lower, and fails only that file's link.
const LARGEST_FILE_BYTES = 512 * 1024 ** 2;
// The server's 5 MiB of text, and 64 MiB of embedded files in base64.
const LARGEST_DOCUMENT_BYTES = (5 + 86) * 1024 ** 2;
const MOST_FILES = 50_000;
const DOCUMENT = /\.(md|markdown)$/i;
const UNCONVERTED = /\.(docx?|epub|html?|odt|pdf|pptx|rtf)$/i;
// Hidden files, and what macOS and Windows leave in a folder or a ZIP.
const NOT_CONTENT = /(^|\/)(\.[^/.]|__MACOSX\/|node_modules\/|(thumbs\.db|desktop\.ini)$)/i;
const ABSOLUTE = /^([a-z]:)?\//i;

/** A file that is read only if the document names it. */
export interface Member {
  path: string;
  size: number;
  read: () => Promise<Blob>;
}

export class Folder {
  readonly #members: Map<string, Member>;

  constructor(members: Member[]) {
    // macOS stores an accent as a character of its own, and a text has it composed.
    this.#members = new Map(members.map((member) => [member.path.normalize(), member]));
  }

  get size(): number {
    return this.#members.size;
  }

  get documents(): string[] {
    return this.#paths((path) => DOCUMENT.test(path));
  }

  /** The files that a converter would take, and that this text does not mention. */
  unconverted(text: string): string[] {
    return this.#paths((path) => {
      const name = path.slice(path.lastIndexOf("/") + 1);
      const spellings = [name, name.replaceAll(" ", "%20"), encodeURI(name)];
      return UNCONVERTED.test(name) && !spellings.some((each) => text.includes(each));
    });
  }

  /** The files other than this document and those at the paths that it names. */
  besides(document: string, named: string[]): string[] {
    const used = new Set([document, ...named.map((each) => this.#locate(document, each))]);
    return this.#paths((path) => !used.has(path));
  }

  /** The same files, and those of another folder. */
  with(other: Folder): Folder {
    return new Folder([...this.#members.values(), ...other.#members.values()]);
  }

  async text(document: string): Promise<string> {
    const bytes = await (await this.#read(document, LARGEST_DOCUMENT_BYTES))?.arrayBuffer();
    try {
      return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    } catch {
      throw new Failure(() => t("folder.notUtf8", { path: document }));
    }
  }

  /** The file at a path that a document names. For a pasted text, `document` is empty. */
  async find(document: string, named: string): Promise<Blob | undefined> {
    const found = this.#locate(document, named);
    return found ? this.#read(found, LARGEST_FILE_BYTES) : undefined;
  }

  #locate(document: string, named: string): string | undefined {
    return places(document, named.normalize()).find((path) => this.#members.has(path));
  }

  #paths(isWanted: (path: string) => boolean): string[] {
    const paths = [...this.#members.keys()].filter(isWanted);
    return paths.sort(new Intl.Collator(undefined, { numeric: true }).compare);
  }

  #read(path: string, limit: number): Promise<Blob> | undefined {
    const member = this.#members.get(path);
    if (member && member.size > limit)
      throw new Failure(() => t("folder.tooLarge", { path, size: formatBytes(member.size) }));
    return member?.read();
  }
}

/** Tells two texts apart, whatever white space surrounds them. */
export async function fingerprintOf(text: string): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text.trim()));
  return btoa(String.fromCharCode(...new Uint8Array(hash)));
}

/** Where a named file may be, the likeliest place first. */
function places(document: string, named: string): string[] {
  const steps = named.split("/");
  // Converters also write the whole path on their disk, of which the dropped folder holds the end.
  if (ABSOLUTE.test(named)) return steps.slice(0, -1).map((_, start) => steps.slice(start).join("/"));
  const beside = document.split("/").slice(0, -1);
  for (const step of steps) {
    if (step !== "..") beside.push(step);
    else if (beside.pop() === undefined) return [];
  }
  // pandoc's `--extract-media out` starts each address with that folder's name.
  return steps.length > 1 ? [beside.join("/"), named] : [beside.join("/")];
}

/** Reads what a file picker gave. A ZIP stands for its contents, unless it comes with other files. */
export async function chosenFolder(files: File[]): Promise<Folder> {
  return folderOf(files.map((file) => memberOf(file.webkitRelativePath || file.name, file)));
}

/** Reads what was dropped. It must be called during the event, after which the browser takes the files back. */
export async function droppedFolder({ items, files }: DataTransfer): Promise<Folder> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return chosenFolder([...files]);
  const members: Member[] = [];
  for await (const member of walk(entries)) checkCount(members.push(member));
  return folderOf(members);
}

async function folderOf(members: Member[]): Promise<Folder> {
  const [first] = members;
  const all = first && members.length === 1 && /\.zip$/i.test(first.path) ? await unzipped(first) : members;
  checkCount(all.length);
  const folder = new Folder(all.filter(({ path }) => !NOT_CONTENT.test(path)));
  if (folder.size === 0) throw new Failure(() => t("folder.empty"));
  return folder;
}

function checkCount(count: number): void {
  if (count > MOST_FILES) throw new Failure(() => t("folder.tooMany", { count: MOST_FILES }));
}

const memberOf = (path: string, file: File): Member => ({ path, size: file.size, read: async () => file });

async function* walk(entries: FileSystemEntry[]): AsyncGenerator<Member> {
  for (const entry of entries) {
    const path = entry.fullPath.slice(1);
    if (entry.isFile) {
      const found = entry as FileSystemFileEntry;
      yield memberOf(path, await new Promise<File>((resolve, reject) => found.file(resolve, reject)));
    } else if (!NOT_CONTENT.test(`${path}/`)) {
      const reader = (entry as FileSystemDirectoryEntry).createReader();
      const next = () =>
        new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
      // A browser lists a folder a hundred entries at a time.
      for (let page = await next(); page.length > 0; page = await next()) yield* walk(page);
    }
  }
}

async function unzipped(archive: Member): Promise<Member[]> {
  const refuse = (): never => {
    throw new Failure(() => t("folder.unreadable", { path: archive.path }));
  };
  const { entries } = await unzipRaw(await archive.read()).catch(refuse);
  return entries
    .filter((entry) => !entry.isDirectory)
    .map((entry) => ({
      // Some Windows tools write backslashes, and `zip` keeps a leading `./`.
      path: entry.name.replaceAll("\\", "/").replace(/^(\.?\/)+/, ""),
      size: entry.size,
      read: () => entry.blob().catch(refuse),
    }));
}
