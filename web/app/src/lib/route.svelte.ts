export const filesLink = (space: string, id?: string): string =>
  `#files/${encodeURIComponent(space)}${id ? `/${id}` : ""}`;

export const importLink = (key?: string): string => (key ? `#import/${key}` : "#import");

/**
 * Where the user is, kept in the address: `#review`, `#import` with any open document's key, or `#files/GROUP`
 * with any open file's id.
 */
export class Route {
  screen = $state("files");
  /** The group that was last on screen in this tab. It changes only when the address names another. */
  space = $state<string>();
  fileId = $state<string>();
  documentKey = $state<string>();

  constructor(private readonly spaces: string[]) {
    this.space = spaces.find((id) => id === history.state?.space) ?? spaces[0];
    this.read();
  }

  read(): void {
    const [screen, ...rest] = location.hash.slice(1).split("/");
    const [group, fileId] = screen === "import" ? [] : rest;
    this.documentKey = screen === "import" ? rest[0] : undefined;
    this.screen = screen === "import" || screen === "review" ? screen : "files";
    this.space = this.spaces.find((id) => encodeURIComponent(id) === group) ?? this.space;
    this.fileId = fileId;
    // Each entry of the history names its group, so that Back and a reload lead to the same people.
    const address = this.screen === "files" && this.space ? filesLink(this.space, fileId) : location.href;
    history.replaceState({ ...history.state, space: this.space }, "", address);
  }

  /** Opens a file as a step of the history, so that Back closes it. */
  openFile(space: string, id: string): void {
    history.pushState({ openedHere: true }, "", filesLink(space, id));
    this.read();
  }

  closeFile(): void {
    if (!this.fileId || !this.space) return;
    this.fileId = undefined;
    if (history.state?.openedHere) history.back();
    else location.replace(filesLink(this.space));
  }
}
