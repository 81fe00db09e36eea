import { AirlockError } from "airlock-client";
import { t } from "../lib/i18n";
import { Failure } from "../lib/problems";

const MOST_TRIES = 5;
const LONGEST_WORD = 100;

/** What was read, what this moderator has made of it, and what a colleague has saved meanwhile. */
export interface Versions<Value> {
  base: Value;
  mine: Value;
  theirs: Value;
}

/** Apply this moderator's additions and removals to the colleague's list. */
export function mergeWords({ base, mine, theirs }: Versions<string[]>): string[] {
  const [before, kept] = [new Set(base), new Set(mine)];
  const remaining = theirs.filter((word) => kept.has(word) || !before.has(word));
  return [...new Set([...remaining, ...mine.filter((word) => !before.has(word))])];
}

/** Split what was typed at lines and commas. A line that is listed already keeps its commas. */
export function wordsIn(text: string, listed: string[]): string[] {
  const known = new Set(listed);
  // Chinese, Japanese and Arabic keyboards have commas of their own.
  const pieces = text.split("\n").flatMap((line) => (known.has(line) ? line : line.split(/[,，、،]/)));
  return [...new Set(pieces.flatMap((word) => word.trim() || []))];
}

/** Return why the API would refuse a list, if it would. */
export function problemInWords(words: string[], most: number): Error | undefined {
  const line = words.find((word) => [...word].length > LONGEST_WORD);
  if (line) return new Failure(() => t("words.tooLong", { longest: LONGEST_WORD, line }));
  if (words.length > most) return new Failure(() => t("words.tooMany", { most, count: words.length }));
}

/** Save, and whenever a colleague has saved first, take in their changes and try again if `merge` agrees. */
export async function saveMerging<Saved>(
  save: () => Promise<Saved>,
  merge: () => Promise<boolean>,
): Promise<Saved | undefined> {
  for (let tries = 1; ; tries++) {
    try {
      return await save();
    } catch (error) {
      if (!(error instanceof AirlockError && error.code === "stale_version") || tries === MOST_TRIES)
        throw error;
      if (!(await merge())) return undefined;
    }
  }
}
