import { expect, test } from "vitest";
import { chooseMessages, en, errorText, reasonText, zhCN } from "../src/index.js";

test.each([
  [["zh-CN", "en"], "zh-CN"],
  [["fr", "zh-Hans-SG", "en"], "zh-CN"],
  [["en-GB", "zh"], "en"],
  [["fr"], "en"],
])("a browser that asks for %s gets %s", (wanted, language) => {
  expect(chooseMessages([en, zhCN], wanted).language).toBe(language);
});

test("a known code is translated, and any other keeps its own words", () => {
  expect(errorText({ code: "empty_file", message: "No bytes." }, zhCN)).toBe("不能上传空文件。");
  expect(errorText({ code: "constructor", message: "Something new." }, zhCN)).toBe("Something new.");
  expect(["qr_code", "hate_speech"].map((reason) => reasonText(reason, zhCN))).toEqual([
    "含有二维码",
    "Hate speech",
  ]);
});

test("each of Uppy's strings has the same placeholders in both languages", () => {
  const placeholders = ({ uppy }: typeof en) =>
    Object.entries(uppy).map(([key, text]) => [key, text.match(/%\{\w+\}/g)?.sort()]);
  expect(placeholders(zhCN)).toEqual(placeholders(en));
});
