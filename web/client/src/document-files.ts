import { digest } from "./chosen-file.js";
import { AirlockError } from "./errors.js";
import { documentPath } from "./http.js";
import { retry } from "./retry.js";
import { put } from "./storage.js";
import type { TaskServices } from "./task.js";
import type { DocumentChange, DocumentPlan, FileTargets } from "./types.js";

// Each round asks for its own URLs, so that none expires while a long list is being sent.
const FILES_IN_ONE_ROUND = 40;
const ATTEMPTS = 3;

/** The files that lie beside a document, as in a converter's folder. */
export interface DocumentFiles {
  /** Gives the file at a path that the text names, such as `images/a.jpg`, or nothing if there is none. */
  find: (path: string) => Blob | undefined | Promise<Blob | undefined>;
  onProgress?: (done: number, total: number) => void;
}

type DeclaredFiles = NonNullable<DocumentChange["files"]>;

/** Sends the files that the document does not have yet, and returns all its files as the PUT names them. */
export async function sendDocumentFiles(
  { http, connections }: Pick<TaskServices, "http" | "connections">,
  key: string,
  change: DocumentChange,
  { find, onProgress }: DocumentFiles,
): Promise<DeclaredFiles> {
  if (!isSecureContext)
    throw new AirlockError("insecure_page", "Sending a document's files needs HTTPS or localhost.");
  const post = <Result>(action: string, body: object) =>
    http.request<Result>("POST", documentPath(key, action), { body });

  async function send(files: DeclaredFiles, contents: Map<string, Blob>): Promise<void> {
    const { targets } = await post<FileTargets>("/files", { files });
    const { signal } = new AbortController();
    const requests = [...contents].flatMap(([sha256, body]) =>
      targets[sha256] ? [{ ...targets[sha256], body }] : [],
    );
    await Promise.all(requests.map((each) => connections.run(signal, () => put(each, signal, () => {}))));
  }

  // The API reads the Markdown. Given nothing to import them from, it names every path.
  const { skipped } = await post<DocumentPlan>("/dry-run", { ...change, files: [], base: null });
  const paths = [...new Set(skipped.flatMap(({ path }) => path ?? []))];
  const declared: DeclaredFiles = [];
  for (let start = 0; start < paths.length; start += FILES_IN_ONE_ROUND) {
    onProgress?.(start, paths.length);
    const round: DeclaredFiles = [];
    const contents = new Map<string, Blob>();
    for (const path of paths.slice(start, start + FILES_IN_ONE_ROUND)) {
      const content = await find(path);
      if (!content) continue;
      const sha256 = await digest(content);
      round.push({ path, size: content.size, sha256 });
      contents.set(sha256, content);
    }
    if (round.length > 0) await retry(() => send(round, contents), { attempts: ATTEMPTS });
    declared.push(...round);
  }
  onProgress?.(paths.length, paths.length);
  return declared;
}
