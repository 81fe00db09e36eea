import type { Policy, Upload } from "airlock-client";
import { expect, test } from "vitest";
import { exportCommand } from "../src/accounts/export-command";
import { keepsItsReason, likelyReason } from "../src/review/grounds";
import { mergeWords, wordsIn } from "../src/review/merging";
import { ShuffledOrder } from "../src/review/order";
import { draftOf, levelsFor, megabytesOf, mergeRules, policyOf } from "../src/review/rules";
import { evidenceOf, piecesOf } from "../src/review/views";

const policy = (rules: Partial<Policy>) => ({ kinds: null, max_bytes: null, ...rules }) as Policy;

test("each moderator's additions and removals survive a merge", () => {
  const lists = { base: ["a", "b", "c"], mine: ["b", "c", "mine"], theirs: ["a", "b", "theirs"] };
  expect(mergeWords(lists)).toEqual(["b", "theirs", "mine"]);
});

test("a listed phrase keeps its comma, and a new line is split at its commas", () => {
  expect(wordsIn("yes, sir\n one，two \n\none", ["yes, sir"])).toEqual(["yes, sir", "one", "two"]);
});

test("rules merge field by field, and a colleague's choice stands where both have changed one", () => {
  const base = policy({ words: ["a"] });
  const mine = { ...draftOf(base), holdQrCodes: true, megabytes: 1, words: "a\nmine" };
  const theirs = policy({ words: ["theirs"], hold_all: true, max_bytes: 5, version: 2 });
  const { draft, clashes } = mergeRules(base, mine, theirs);
  expect(policyOf(draft, theirs)).toMatchObject({
    hold_all: true,
    hold_qr_codes: true,
    max_bytes: 5,
    words: ["theirs", "mine"],
    version: 2,
  });
  expect(clashes).toEqual(["clash.size"]);
});

test("a size is read back as it was typed, and one from the API keeps its bytes", () => {
  for (const megabytes of [0.001, 0.1, 2.5, 4096])
    expect(megabytesOf(Math.round(megabytes * 1024 ** 2))).toBe(megabytes);
  const read = policy({ max_bytes: 5_000_001 });
  expect(policyOf(draftOf(read), read).max_bytes).toBe(5_000_001);
});

test("no level is offered that is looser than the site's", () => {
  const site = { general: 4, by_category: { sexual: 2, violence: 6 } };
  const offered = ["", "hate", "sexual", "violence"].map((category) => levelsFor(category, null, site));
  expect(offered).toEqual([[2, 4, 6], [2, 4], [2], [2, 4, 6]]);
  expect(levelsFor("sexual", 1, site)).toEqual([2, 1]);
});

test("what was read goes with its picture, and opens it if it decided", () => {
  const names = ["text in a.png: image on black: passage 2", "QR code in page 1", "text in notes"];
  const views = [
    ...names.map((name) => ({ name, url: null, text: "", marks: [] })),
    ...["a.png: image on white", "a.png: image on black", "page 1"].map((name) => ({ name, url: "url" })),
  ];
  const { slides } = evidenceOf({ review: { views }, moderation: { view: names[0] } } as Upload);
  expect(
    slides.map(({ name, readings, deciding }) => [name, readings.map(({ name }) => name), deciding]),
  ).toEqual([
    ["a.png: image", [names[0]], true],
    ["page 1", [names[1]], false],
    ["text in notes", [], false],
  ]);
});

test("a mark counts an emoji as one character", () => {
  const pieces = piecesOf({ name: "", url: null, text: "🎰 a 加🎰微 b", marks: [{ start: 4, end: 7 }] });
  expect(pieces.map(({ text, isMarked }) => (isMarked ? `[${text}]` : text)).join("")).toBe(
    "🎰 a [加🎰微] b",
  );
});

const waiting = (id: string, priority: number, minute: number) =>
  ({ id, review: { priority, since: new Date(minute * 60_000).toISOString() } }) as Upload;

test("a file whose priority rises takes its place by age, and a shuffle mixes no priorities", () => {
  const order = new ShuffledOrder();
  const ids = (...uploads: Upload[]) => order.sort(uploads).map(({ id }) => id);
  const backlog = Array.from({ length: 20 }, (_, minute) => waiting(`${minute}`, 0, minute));
  const before = ids(waiting("grave", 4, 50), waiting("rising", 3, 40), ...backlog);
  expect(before.slice(0, 2)).toEqual(["grave", "rising"]);
  expect(ids(waiting("rising", 4, 40), waiting("grave", 4, 50), ...backlog)).toEqual([
    "rising",
    "grave",
    ...before.slice(2),
  ]);
});

test.each([
  ["review", "violence", [], true, "violence"],
  ["review", "reported", ["scam", "spam", "scam", null], false, "scam"],
  ["review", "held_for_review", [], false, undefined],
  ["approved", "approved_before", ["other"], false, undefined],
  ["rejected", "spam", [], true, "spam"],
])(
  "the reason for rejecting a file in %s for %s, with reports of %j",
  (status, reason, categories, keeps, likely) => {
    const reports = categories.map((category) => ({ category }));
    const upload = { status, moderation: { reason }, review: { reports } } as Upload;
    expect([keepsItsReason(upload), likelyReason(upload)]).toEqual([keeps, likely]);
  },
);

test("a user's id cannot add to the export command", () => {
  expect(exportCommand("it's $(me)")).toBe(String.raw`airlock export --owner 'it'\''s $(me)' --originals`);
});
