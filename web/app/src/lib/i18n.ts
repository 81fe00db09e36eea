/** Formats the catalogue's messages. Whatever calls these while it renders is redrawn when the language changes. */
import { IntlMessageFormat } from "intl-messageformat";
import { fromStore, writable } from "svelte/store";
import type { en } from "../messages/en";
import { LANGUAGES } from "../messages/languages";

export type Key = keyof typeof en;

type NameAtStart<Text> = Text extends `${infer Inside}}${string}`
  ? Exclude<Inside extends `${infer Name},${string}` ? Name : Inside, `${string}${" " | "#" | "{"}${string}`>
  : never;
type Placeholders<Text> = Text extends `${string}{${infer Rest}`
  ? NameAtStart<Rest> | Placeholders<Rest>
  : never;
export type Values<K extends Key> = Record<Placeholders<(typeof en)[K]>, string | number>;
/** The key of a message that has no placeholders. */
export type PlainKey = { [K in Key]: [keyof Values<K>] extends [never] ? K : never }[Key];
type PrefixOf<K> = K extends `${infer Prefix}.${string}` ? Prefix : never;

/** The language on screen, and the regional form of it that dates and numbers follow. */
export const chosen = fromStore(writable({ language: LANGUAGES[0], locale: LANGUAGES[0].language }));

const formats = new Map<string, IntlMessageFormat>();

export function formatOf(key: Key): IntlMessageFormat {
  const { language, locale } = chosen.current;
  const id = `${locale} ${key}`;
  const format =
    formats.get(id) ?? new IntlMessageFormat(language.catalogue[key], locale, {}, { ignoreTag: true });
  formats.set(id, format);
  return format;
}

export function t(key: PlainKey): string;
export function t<K extends Key>(key: K, values: Values<K>): string;
export function t(key: Key, values?: Record<string, string | number>): string {
  return formatOf(key).format(values) as string;
}

/** Return the message `PREFIX.CODE`, if there is one. The API's lists of codes are open. */
export function byCode(prefix: PrefixOf<Key>, code: string): string | undefined {
  const key = `${prefix}.${code}`;
  return Object.hasOwn(chosen.current.language.catalogue, key) ? t(key as PlainKey) : undefined;
}

export const withStop = (text: string): string => t("join.stop", { text });

/** Join whole sentences, leaving out any that are missing. Chinese puts no space between them. */
export function sentences(...parts: (string | false | null | undefined)[]): string {
  const [first = "", ...rest] = parts.flatMap((part) => part || []);
  return rest.reduce((before, after) => t("join.sentences", { before, after }), first);
}
