import { untrack } from "svelte";
import { SvelteMap } from "svelte/reactivity";

/** One user's forms that are changed and not saved. They outlast a change of screen, a reload and a new sign-in. */
export class UnsavedForms {
  readonly #storageKey: string;
  readonly #forms: SvelteMap<string, unknown>;

  constructor(userId: string) {
    this.#storageKey = `airlock.unsaved.${userId}`;
    this.#forms = new SvelteMap(JSON.parse(sessionStorage.getItem(this.#storageKey) ?? "[]"));
    addEventListener("beforeunload", (event) => this.#forms.size > 0 && event.preventDefault());
  }

  get<Form>(name: string): Form | undefined {
    return this.#forms.get(name) as Form | undefined;
  }

  /** Return the rest of each name that has this start. */
  after(prefix: string): string[] {
    return [...this.#forms.keys()].flatMap((name) =>
      name.startsWith(prefix) ? [name.slice(prefix.length)] : [],
    );
  }

  /** Keep a form's contents or, without any, forget them. */
  set(name: string, form?: object): void {
    untrack(() => {
      if (form) this.#forms.set(name, form);
      else this.#forms.delete(name);
      try {
        sessionStorage.setItem(this.#storageKey, JSON.stringify([...this.#forms]));
      } catch {
        sessionStorage.removeItem(this.#storageKey); // They are too large to outlast a reload.
      }
    });
  }
}
