import { describe, expect, test } from "vitest";
import type { AirlockEvent, Upload } from "../src/index.js";
import { EventFilter, merge } from "../src/versions.js";
import { event, progress, updated, upload, withdrawn } from "./samples.js";

const waiting = { delayed: null, updated_at: "2030-01-01T00:00:01Z" };
const delayed = { delayed: "service_unavailable", updated_at: "2030-01-01T00:00:02Z" };

const account = (version: number) => event("account.updated", "owner", { owner: "eve", version });

describe("the event filter", () => {
  test.each<[string, AirlockEvent, AirlockEvent, boolean]>([
    ["a newer version", updated("owner"), updated("owner", { version: 4 }), true],
    ["an older version", updated("owner"), updated("owner", { version: 2 }), false],
    ["a repeat", updated("space"), updated("space"), false],
    ["another upload", updated("owner"), updated("owner", { id: "b", version: 1 }), true],
    ["the owner's copy after the space's", updated("space"), updated("owner"), true],
    ["the space's copy after the owner's", updated("owner"), updated("space"), false],
    ["an approval that a takedown overtook", withdrawn(4), updated("space"), false],
    ["a withdrawal beside the owner's copy", updated("owner"), withdrawn(3), true],
    ["a report, which raises no version", updated("moderators"), updated("moderators"), true],
    ["a delay, which raises no version", updated("owner", waiting), updated("owner", delayed), true],
    ["the copy from before a delay", updated("owner", delayed), updated("owner", waiting), false],
    ["more progress", progress(2, 10), progress(2, 20), true],
    ["less progress", progress(2, 20), progress(2, 10), false],
    ["progress after the outcome", updated("owner"), progress(2, 99), false],
    ["a lifted suspension", account(1), account(2), true],
    ["a suspension that its end overtook", account(2), account(1), false],
    ["a type from a later Airlock", updated("owner"), event("quota.low", "owner", {}), true],
  ])("%s", (_, first, second, isNews) => {
    const filter = new EventFilter();
    expect([filter.isNews(first), filter.isNews(second)]).toEqual([true, isNews]);
  });
});

describe("merging two copies", () => {
  test("the owner's fields survive the space's copy", () => {
    const own = upload({ metadata: { message: "m42" } });
    expect(merge(own, upload())).toBe(own);
  });

  test("of one version, the later copy wins in either order", () => {
    const [early, late] = [upload(waiting), upload(delayed)];
    expect([merge(early, late), merge(late, early)]).toMatchObject([delayed, delayed]);
  });

  test("a renewed read URL is taken", () => {
    const withUrl = (url: string) => upload({ file: { url } as Upload["file"] });
    expect(merge(withUrl("old"), withUrl("new")).file?.url).toBe("new");
  });
});
