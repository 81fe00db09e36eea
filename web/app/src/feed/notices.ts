/** News of the user's own files is shown until it has been on screen once, on any of their devices. */
import type { Outbox, OutboxItem } from "airlock-client";
import type { Attachment } from "svelte/attachments";
import { SvelteSet } from "svelte/reactivity";

// A row that has only its top edge in the window, or is behind a phone's tabs, has not been seen.
const IN_VIEW = { rootMargin: "0px 0px -120px" };

/** The uploads whose news has been read on this screen. It stays there until the user leaves or dismisses it. */
export const readHere = new SvelteSet<string>();

export const isNews = ({ upload }: OutboxItem): boolean =>
  !!upload && (upload.notice === "unread" || readHere.has(upload.id));

/** Marks an item's notice as read once its element is in view, in a tab that is in view. */
export function readWhenSeen(outbox: Outbox, item: OutboxItem): Attachment | undefined {
  const { upload } = item;
  if (upload?.notice !== "unread") return undefined;
  // A hidden tab is not drawn, so its observers are told nothing.
  return (element) => {
    const observer = new IntersectionObserver((entries) => {
      if (document.hidden || !entries.at(-1)?.isIntersecting) return;
      readHere.add(upload.id);
      void outbox.markRead(item);
    }, IN_VIEW);
    observer.observe(element);
    return () => observer.disconnect();
  };
}
