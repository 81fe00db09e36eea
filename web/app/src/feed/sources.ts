import type { Airlock, Decision, Upload } from "airlock-client";

/**
 * Rejects the earliest file that a copy comes from and that is still kept, which takes all its copies down.
 * Returns whether that was the file that was first sent.
 */
export async function takeDownSource(
  airlock: Airlock,
  copy: Upload,
  grounds: Pick<Decision, "reason" | "note">,
): Promise<boolean> {
  let earliest: Upload | undefined;
  for (let id = copy.copied_from; id;) {
    const [source] = await airlock.getMany([id]);
    if (source?.review?.url) earliest = source;
    id = source?.copied_from ?? null;
  }
  if (earliest)
    await airlock.decide(earliest.id, { verdict: "reject", version: earliest.version, ...grounds });
  return earliest?.copied_from === null;
}
