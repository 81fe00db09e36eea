import { t } from "../lib/i18n";
import { say } from "../lib/toasts.svelte";

// Longer than the gap between two letters of a sentence, even for a slow typist.
const TYPING_PAUSE_MS = 1000;

export const CONFIRM_KEYS = /Mac|iPad/.test(navigator.userAgent) ? "⌘+Enter" : "Ctrl+Enter";

export const isTyping = () => Boolean(document.activeElement?.matches("input, textarea"));

/** Any letter can be part of a sentence, so none may send anything. Only `confirm` does, on keys that type nothing. */
export interface Shortcuts {
  /** Letters that change what is on screen. */
  letters: Record<string, () => unknown>;
  /** Letters that choose what `confirm` will send. A letter that follows one at once is typing. */
  choices: Record<string, () => unknown>;
  /** Keys that add to a choice, so they may follow it at once. Each returns whether it applies just now. */
  details: Record<string, () => boolean>;
  confirm: () => unknown;
  /** Drops the choice. Escape does so, and so does any further letter. */
  cancel: () => void;
  /** Notes what is on screen, and returns a function that puts it back if the next letters prove to be a word. */
  remember: () => () => void;
}

/** Return a keydown handler. It leaves fields and the browser's own shortcuts alone. */
export function shortcuts({ letters, choices, details, confirm, cancel, remember }: Shortcuts) {
  let lastLetterAt = -Infinity;
  let expectsPause = false;
  let wasTyping = false;
  let restore = () => {};

  return (event: KeyboardEvent) => {
    const { key, timeStamp } = event;
    const isChord = event.ctrlKey || event.metaKey;
    if (event.repeat || event.isComposing) return;
    if (key === "Escape" || (key === "Enter" && isChord)) {
      lastLetterAt = -Infinity;
      if (key === "Escape") return cancel();
      event.preventDefault();
      return void confirm();
    }
    if (isChord || event.altKey || isTyping()) return;

    const isFirst = timeStamp - lastLetterAt > TYPING_PAUSE_MS;
    const isInSentence = expectsPause && !isFirst;
    // A sentence's spaces, and the Enter at its end, would press whichever button has the focus.
    if (isInSentence && key === "Enter") return event.preventDefault();
    const letter = key.toLowerCase();
    if (!/^\p{L}$/u.test(key) && !(letter in details) && !(isInSentence && key === " ")) return;

    event.preventDefault();
    if (isFirst) [restore, wasTyping] = [remember(), false];
    if (!wasTyping && details[letter]?.()) return void ([lastLetterAt, expectsPause] = [timeStamp, true]);
    cancel();
    const action = isInSentence ? undefined : (letters[letter] ?? choices[letter]);
    [lastLetterAt, expectsPause] = [timeStamp, !action || letter in choices];
    if (action) return void action();
    wasTyping = true;
    restore();
    say(t("keys.typing"), "bad");
  };
}
