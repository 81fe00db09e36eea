import { say } from "../lib/toasts.svelte";

// Longer than the gap between two letters of a sentence, even for a slow typist.
const TYPING_PAUSE_MS = 1000;

export const isTyping = () => Boolean(document.activeElement?.matches("input, textarea"));

/** Return a keydown handler for single-letter shortcuts. It leaves typing and the browser's own alone. */
export function shortcuts(actions: Record<string, () => unknown>) {
  let typedAt = -Infinity;
  return (event: KeyboardEvent) => {
    const isLetter = /^\p{L}$/u.test(event.key);
    if (!isLetter || isTyping() || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const action = actions[event.key.toLowerCase()];
    if (action && event.timeStamp - typedAt > TYPING_PAUSE_MS) return void action();
    // A letter that is no shortcut is part of a sentence, and the letters that follow it are too.
    typedAt = event.timeStamp;
    say("That looked like typing, so the keys did nothing. Pause, and press N to write a note.", "bad");
  };
}
