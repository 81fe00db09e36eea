import { expect, test, vi } from "vitest";
import type { AirlockEvent, Page, Upload } from "../src/index.js";
import { UploadsWatch } from "../src/list-watch.js";
import type { Follower } from "../src/live.js";
import { updated, upload, withdrawn } from "./samples.js";

/** A space's list whose reads the test answers, so that it can put events on either side of them. */
function watchSpace(order?: "shared") {
  const reads: ((page: Page<Upload>) => void)[] = [];
  let follower: Follower;
  const live = { follow: (given: Follower) => ((follower = given), () => undefined) };
  const watch = new UploadsWatch(live, () => new Promise((resolve) => reads.push(resolve)), {
    space: "hiking",
    order,
  });
  watch.subscribe(() => undefined);
  const readBegun = () => vi.waitUntil(() => reads.length, { interval: 1 });
  return {
    watch,
    readBegun,
    push: (event: AirlockEvent) => follower.onEvent(event),
    gap: () => follower.onGap?.(false),
    ids: () => watch.state.value?.items.map(({ id }) => id),
    async answer(items: Upload[], next_cursor: string | null = null) {
      await readBegun();
      reads.shift()?.({ items, next_cursor });
      await new Promise((resolve) => setTimeout(resolve));
    },
  };
}

test("a slow read does not bring back a file that was taken down meanwhile", async () => {
  const space = watchSpace();
  await space.readBegun();
  space.push(withdrawn(4));
  await space.answer([upload()]);
  expect(space.ids()).toEqual([]);
});

test("a slow read does not lose a file that was approved meanwhile", async () => {
  const space = watchSpace();
  await space.readBegun();
  space.push(updated("space", { id: "new", created_at: "2031-01-01T00:00:00Z" }));
  await space.answer([upload()]);
  expect(space.ids()).toEqual(["new", "a"]);
});

test("a late withdrawal spares a file that has since been restored", async () => {
  const space = watchSpace();
  await space.answer([upload({ version: 5 })]);
  space.push(withdrawn(4));
  expect(space.ids()).toEqual(["a"]);
});

test("the owner's private, held and elsewhere-shared files stay out", async () => {
  const space = watchSpace();
  await space.answer([upload()]);
  space.push(updated("owner", { version: 4, visibility: "private" }));
  space.push(updated("owner", { id: "b", status: "review" }));
  space.push(updated("owner", { id: "c", space: "book-club" }));
  expect(space.ids()).toEqual([]);
});

test("after a gap, what the server no longer lists is gone", async () => {
  const space = watchSpace();
  await space.answer([upload(), upload({ id: "b" })]);
  space.gap();
  await space.answer([upload({ id: "b" })]);
  expect(space.ids()).toEqual(["b"]);
});

test("an empty page is passed over, and more() adds the next", async () => {
  const space = watchSpace();
  await space.answer([], "1");
  await space.answer([upload()], "2");
  expect(space.watch.state.value?.hasMore).toBe(true);
  void space.watch.more();
  await space.answer([upload()], "2");
  await space.answer([upload({ id: "b" })]);
  expect([space.ids(), space.watch.state.value?.hasMore]).toEqual([["a", "b"], false]);
});

test("in the order of sharing, a late approval is first and a file that is moved in keeps its date", async () => {
  const space = watchSpace("shared");
  await space.answer([upload({ shared_at: "2030-01-01T00:00:00Z" })]);
  for (const [id, year] of Object.entries({ late: 2031, moved: 2020 }))
    space.push(
      updated("space", { id, created_at: "2020-01-01T00:00:00Z", shared_at: `${year}-01-01T00:00:00Z` }),
    );
  expect(space.ids()).toEqual(["late", "a", "moved"]);
});

/** Files that were posted in these minutes, in the order given. */
const posted = (...minutes: number[]) =>
  minutes.map((minute) => upload({ id: `${minute}`, created_at: new Date(minute * 60_000).toISOString() }));

test("a read goes back as far as the last one did, and no further until more() is called", async () => {
  const space = watchSpace();
  await space.answer(posted(5, 4), "next");
  space.gap();
  await space.answer(posted(6, 5), "next");
  await space.answer(posted(4, 3), "next");
  expect(space.ids()).toEqual(["6", "5", "4"]);
  void space.watch.more();
  for (const page of [posted(6, 5), posted(4, 3), posted(2, 1)]) await space.answer(page, "next");
  expect(space.ids()).toEqual(["6", "5", "4", "3", "2", "1"]);
});

test("a file that joins far down is late, by an event or by a read, and a further page is not", async () => {
  const space = watchSpace();
  const newer = posted(...Array.from({ length: 12 }, (_, index) => 30 - index));
  await space.answer([...newer, ...posted(10)], "next");
  for (const file of posted(40, 2)) space.push(updated("space", file));
  void space.watch.more();
  await space.answer([...posted(40), ...newer, ...posted(11, 10)], "next");
  await space.answer(posted(3, 2, 1));
  expect(space.watch.state.value?.late).toEqual(["2", "11"]);
});
