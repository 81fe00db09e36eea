import type { Messages } from "./en.js";

const languageOf = (tag: string) => tag.toLowerCase().split("-")[0];

/** Returns the messages in the first of the wanted languages that has any, or else the first that are offered. */
export function chooseMessages<Offered extends Messages>(
  offered: readonly [Offered, ...Offered[]],
  wanted: readonly string[] = navigator.languages,
): Offered {
  const inLanguage = (tag: string) =>
    offered.filter(({ language }) => languageOf(language) === languageOf(tag));
  return wanted.flatMap(inLanguage)[0] ?? offered[0];
}

const entryOf = (table: Record<string, string>, code: string) =>
  Object.hasOwn(table, code) ? table[code] : undefined;

/** Words an `AirlockError`, or an upload's `error`, for a member. An unknown code keeps its own message. */
export const errorText = (
  { code = "", message }: { code?: string; message: string },
  messages: Messages,
): string => entryOf(messages.errors, code) ?? message;

/** Words an upload's `delayed`. */
export const delayText = (delay: string, { delays }: Messages): string =>
  entryOf(delays, delay) ?? delays.other;

/** Words a `moderation.reason`. Another classifier's category is given by its name. */
export const reasonText = (reason: string, messages: Messages): string =>
  entryOf(messages.reasons, reason) ?? reason.charAt(0).toUpperCase() + reason.slice(1).replaceAll("_", " ");
