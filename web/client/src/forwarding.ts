import { uploadPath, type Http } from "./http.js";
import type { Destination, Upload } from "./types.js";

export function forward(http: Http, id: string, destination: Destination, key: string): Promise<Upload> {
  const headers = { "Idempotency-Key": key };
  return http.request("POST", uploadPath(id, "/copies"), { body: destination, headers });
}

/**
 * Returns the user's copy of a file at a destination, and makes it only if they have none. The key follows from
 * the request, so this holds through lost answers, reloads and other devices.
 */
export async function forwardOnce(http: Http, id: string, destination: Destination): Promise<Upload> {
  const { space = null, visibility = null } = destination;
  const request = encodeURIComponent(JSON.stringify([id, space, visibility]));
  // A key stays with its copy, so the id of one that has been deleted or moved gives the next key.
  for (let earlier = ""; ;) {
    const copy = await forward(http, id, destination, `forward ${request} ${earlier}.`);
    const isMoved =
      copy.space !== space ||
      (visibility ? copy.visibility !== visibility : !!space && copy.visibility === "private");
    if (copy.status === "deleted" || isMoved) {
      earlier = copy.id;
      continue;
    }
    // A copy that was rejected later, as by a moderator, has a notice. Its owner may want to appeal.
    const isRefused = copy.status === "failed" || (copy.status === "rejected" && !copy.notice);
    if (isRefused) await http.request("DELETE", uploadPath(copy.id));
    return copy;
  }
}
