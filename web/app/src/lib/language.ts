/** Chooses the language: the one that the user has picked in this browser, or else the browser's own. */
import { chooseMessages } from "airlock-client";
import { LANGUAGES } from "../messages/languages";
import { chosen } from "./i18n";

const KEY = "airlock.language";

export function applyLanguage(): void {
  const language = chooseMessages(LANGUAGES, [localStorage.getItem(KEY) ?? "", ...navigator.languages]);
  const regional = new RegExp(`^${language.language}-[A-Z]{2}$`);
  const locale = navigator.languages.find((tag) => regional.test(tag)) ?? language.language;
  chosen.current = { language, locale };
  document.documentElement.lang = language.language;
}

export function pickLanguage(tag: string): void {
  localStorage.setItem(KEY, tag);
  applyLanguage();
}
