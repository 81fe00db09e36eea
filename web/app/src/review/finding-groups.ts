/** Airlock knows a group only by its id, and a moderator may know it by its name. */
import type { Session } from "../lib/session.svelte";

export interface FoundGroup {
  space: string;
  /** False if neither the token nor any file names it, so that the id may be mistyped. */
  isKnown: boolean;
}

const wordsOf = (name: string) => name.toLowerCase().split(/[\s_-]+/);

export const ownGroups = (session: Session): string[] => [
  ...new Set([...session.user.moderates, ...(session.actsForSite ? session.user.spaces : [])]),
];

/** Return the group with this id or else, for a name such as "Book club", the one whose id has the same words. */
export async function findGroup(session: Session, typed: string): Promise<FoundGroup> {
  const [own, words] = [ownGroups(session), wordsOf(typed)];
  const alike = own.filter((id) => wordsOf(id).join() === words.join());
  for (const space of new Set([typed, ...alike, ...["-", "_", " "].map((gap) => words.join(gap))])) {
    if (own.includes(space) || (session.actsForSite && (await hasFiles(session, space))))
      return { space, isKnown: true };
  }
  return { space: typed, isKnown: false };
}

async function hasFiles(session: Session, space: string): Promise<boolean> {
  const { airlock } = session;
  const query = { space, limit: 1 };
  const pages = [
    airlock.list(query),
    ...(session.can("moderator")
      ? [airlock.reviews(query), airlock.reviews({ ...query, status: "rejected" })]
      : []),
  ];
  return (await Promise.all(pages)).some(({ items, next_cursor }) => items.length > 0 || next_cursor);
}
