/** Translates the API's names of views, such as "text in trip/a.pdf: page 3 on black". */
import { t } from "../lib/i18n";

type Phrase = [pattern: string, word: (first: string, second: string) => string];

const PHRASES: Phrase[] = [
  ["image", () => t("view.image")],
  ["name", () => t("view.name")],
  ["numbers", () => t("view.numbers")],
  ["sensor", () => t("view.sensor")],
  ["speech", () => t("view.speech")],
  ["whole text", () => t("view.wholeText")],
  ["on white", () => t("view.onWhite")],
  ["on black", () => t("view.onBlack")],
  ["without its colour (?:profile|tag)", () => t("view.withoutProfile")],
  ["frame at ([\\d:.]+)", (time) => t("view.frameAt", { time })],
  ["frame (\\d+)", (number) => t("view.frame", { number })],
  ["pages (\\d+) to (\\d+)", (first, last) => t("view.pages", { first, last })],
  ["page (\\d+)", (number) => t("view.page", { number })],
  ["passage (\\d+)", (number) => t("view.passage", { number })],
  ["picture (\\d+)", (number) => t("view.picture", { number })],
  ["preview (\\d+)", (number) => t("view.preview", { number })],
  ["tile (\\d+)", (number) => t("view.tile", { number })],
];
const AT_START = PHRASES.map(([pattern, word]) => [new RegExp(`^${pattern}(?: |$)`), word] as const);

export function viewName(name: string): string {
  const [, what, source = ""] = /^(text|QR code) in (.+)$/s.exec(name) ?? [];
  if (what) return t(what === "text" ? "view.textIn" : "view.qrCodeIn", { view: viewName(source) });
  // A part that is not made of known phrases is the name of an archive's member.
  const parts = name.split(": ").map((part) => phrasesIn(part)?.join(" ") ?? part);
  return parts.reduce((outer, inner) => t("view.within", { outer, inner }));
}

function phrasesIn(part: string): string[] | undefined {
  if (!part) return [];
  for (const [pattern, word] of AT_START) {
    const [whole, first = "", second = ""] = pattern.exec(part) ?? [];
    const rest = whole && phrasesIn(part.slice(whole.length));
    if (rest) return [word(first, second), ...rest];
  }
}
