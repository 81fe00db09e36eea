import type { Unsubscribe } from "./store.js";
import type { Upload } from "./types.js";

/**
 * Plays an upload, and gives the element a new read URL when it stalls on an old one. A browser keeps asking
 * the address that it began with, even one that it reached by a redirect.
 */
export function attachPlayer(
  media: HTMLMediaElement,
  upload: Upload,
  read: () => Promise<Upload>,
): Unsubscribe {
  const listening = new AbortController();
  const { signal } = listening;
  let url = upload.file?.url;
  let reading = false;

  // The device's clock cannot be trusted to say when a URL expires, so each stall asks the server.
  async function renew() {
    if (reading) return;
    reading = true;
    const fresh = (await read().catch(() => undefined))?.file?.url;
    reading = false;
    const isStalled = media.error || media.seeking || media.readyState < media.HAVE_FUTURE_DATA;
    if (signal.aborted || !fresh || fresh === url || !isStalled) return;
    const { currentTime, paused, playbackRate } = media;
    media.src = url = fresh;
    Object.assign(media, { currentTime, playbackRate });
    // A browser that refuses leaves the element paused at the right place.
    if (!paused) media.play().catch(() => undefined);
  }

  for (const type of ["seeking", "waiting", "error"])
    media.addEventListener(type, () => void renew(), { signal });
  if (url) media.src = url;
  return () => listening.abort();
}
