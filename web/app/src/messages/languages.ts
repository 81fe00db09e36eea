import { en as clientEn, zhCN as clientZhCN, type Messages } from "airlock-client";
import { en, type Catalogue } from "./en";
import { zhCN } from "./zh-CN";

/** The client's sentences for codes and reasons, and the app's own messages. */
export interface Language extends Messages {
  /** In the language itself. */
  name: string;
  catalogue: Catalogue;
}

/** The first is for a browser that asks for none of them. */
export const LANGUAGES: [Language, ...Language[]] = [
  { ...clientEn, name: "English", catalogue: en },
  { ...clientZhCN, name: "简体中文", catalogue: zhCN },
];
