import type { Upload } from "airlock-client";
import { expect, test } from "vitest";
import { explain } from "../src/lib/words";

const RULE = "the space holds every file for a moderator";
const RULING = "a moderator of the space has rejected the same file";

test.each([
  ["rejected", "moderator", "other", null, "A moderator rejected it."],
  [
    "rejected",
    "moderator",
    "word_list",
    null,
    "It has a word that is not allowed here. A moderator rejected it.",
  ],
  ["rejected", "moderator", "space_policy", null, "This group’s rules held it. A moderator rejected it."],
  [
    "review",
    "policy",
    "space_policy",
    RULE,
    "By this group’s rules: the group holds every file for a moderator. A moderator will decide.",
  ],
  [
    "review",
    "policy",
    "rejected_before",
    RULING,
    "By this group’s rules: a moderator of the group has rejected the same file. A moderator will decide.",
  ],
])("%s by %s for %s", (status, by, reason, cause, wording) => {
  expect(explain({ status, moderation: { by, reason, cause }, error: null } as Upload)).toBe(wording);
});
