import { en as clientEn } from "airlock-client";
import { IntlMessageFormat } from "intl-messageformat";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { formatBytes, formatList } from "../src/lib/formats";
import { chosen, sentences, t } from "../src/lib/i18n";
import { GROUP_RULES } from "../src/lib/words";
import { en } from "../src/messages/en";
import { LANGUAGES } from "../src/messages/languages";
import { viewName } from "../src/review/view-names";

const read = (path: string) => readFileSync(join(import.meta.dirname, path), "utf8");
const allOf = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((found) => found[1] ?? "");

const SOURCE = readdirSync(join(import.meta.dirname, "../src"), { recursive: true, encoding: "utf8" })
  .filter((path) => /\.(ts|svelte)$/.test(path) && !path.startsWith("messages"))
  .map((path) => read(`../src/${path}`))
  .join("\n");

function choose(tag: string) {
  chosen.current = {
    language: LANGUAGES.find(({ language }) => language === tag) ?? LANGUAGES[0],
    locale: tag,
  };
}
afterEach(() => choose("en"));

function placeholdersOf(message: string): string[] {
  const tree = JSON.stringify(new IntlMessageFormat(message, "en", {}, { ignoreTag: true }).getAst());
  // Type 0 is literal text.
  return [...new Set(allOf(tree, /"type":[1-6],"value":"(\w+)"/g))].sort();
}

describe.each(LANGUAGES.slice(1))("$name", ({ catalogue, errors, reasons }) => {
  test("has every message, each with the same placeholders", () => {
    const outline = (messages: Record<string, string>) =>
      Object.fromEntries(Object.entries(messages).map(([key, text]) => [key, placeholdersOf(text)]));
    expect(outline(catalogue)).toEqual(outline(en));
    expect(outline(errors)).toEqual(outline(clientEn.errors));
    expect(outline(reasons)).toEqual(outline(clientEn.reasons));
  });

  test("leaves only names untranslated", () => {
    const same = Object.entries(en).filter(([key, text]) => catalogue[key as keyof typeof en] === text);
    expect(same.map(([, text]) => text)).toEqual([
      "Airlock",
      "{text}…",
      "Markdown",
      "https://files.example.com/api",
      "SHA-256",
    ]);
  });
});

test("every message is used", () => {
  const foundByCode = allOf(SOURCE, /byCode\("(\w+)"/g);
  const isUsed = (key: string) =>
    SOURCE.includes(`"${key}"`) || foundByCode.includes(key.split(".")[0] ?? "");
  expect(Object.keys(en).filter((key) => !isUsed(key))).toEqual([]);
});

test("every code and reason that the server has is worded", () => {
  const codes = allOf(read("../../../shared/errors.py"), /^ {4}([A-Z_]+) = /gm).map((name) =>
    name.toLowerCase(),
  );
  const table = read("../../../docs/reference/api.md").split("| `reason` |")[1]?.split("\n\n")[0] ?? "";
  const reasons = allOf(table, /^\| (`.*?) \|/gm).flatMap((cell) => allOf(cell, /`(\w+)`/g));
  const notices = allOf(read("../../../shared/imports/notices.py"), /^ {4}[A-Z_]+ = "(\w+)"/gm);
  expect(Math.min(codes.length, reasons.length, notices.length)).toBeGreaterThan(10);

  const isWorded = (code: string) =>
    `skip.${code}` in en || `warning.${code}` in en || read("../src/import/wording.ts").includes(`"${code}"`);
  expect({
    "client/src/messages, errors": codes.filter((code) => !(code in clientEn.errors)),
    "client/src/messages, reasons": reasons.filter((reason) => !(reason in clientEn.reasons)),
    "app/src/messages": notices.filter((code) => !isWorded(code)),
  }).toEqual({
    "client/src/messages, errors": [],
    "client/src/messages, reasons": [],
    "app/src/messages": [],
  });
});

test("a group's rules are recognised by sentences that the server still writes", () => {
  const grounds = read("../../../shared/policy/grounds.py");
  expect(GROUP_RULES.map(([pattern]) => pattern).filter((pattern) => !pattern.test(grounds))).toEqual([]);
});

test.each([
  ["en", "1 report", "1,200 reports", "1 byte, 1.5 MB", "Deleted. Copied."],
  ["zh-CN", "1 条举报", "1,200 条举报", "1字节、1.5 MB", "已删除。已复制。"],
])("%s has its own plurals, sizes, lists and spacing", (tag, ...expected) => {
  choose(tag);
  expect([
    t("list.reports", { count: 1 }),
    t("list.reports", { count: 1200 }),
    formatList([1, 1.5 * 1024 ** 2].map(formatBytes)),
    sentences(t("common.deleted"), undefined, t("source.copied")),
  ]).toEqual(expected);
});

test.each([
  ["page 3 tile 2 on black", "第 3 页 第 2 块 · 黑底"],
  ["frame at 1:02.5", "1:02.5 处的画面"],
  ["QR code in page 1.pdf: pages 4 to 7", "page 1.pdf：第 4–7 页中的二维码"],
  ["my image: passage 12", "my image：第 12 段"],
])("the view %s is translated, but not a member's name", (name, chinese) => {
  expect(viewName(name)).toBe(name);
  choose("zh-CN");
  expect(viewName(name)).toBe(chinese);
});
