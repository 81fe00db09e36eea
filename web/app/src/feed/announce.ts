import type { Outbox, Unsubscribe } from "airlock-client";
import { t } from "../lib/i18n";
import { say, unsay } from "../lib/toasts.svelte";
import { needsNotice } from "./stages";

/** Tells the user of each file of theirs at the moment that it is published, whichever screen they are on. */
export function announcePosts(outbox: Outbox): Unsubscribe {
  const announced = new Map<string, string>();

  function announce() {
    for (const item of outbox.state.items) {
      const id = item.upload?.id ?? "";
      const earlier = announced.get(id);
      if (item.stage !== "approved") {
        if (earlier && item.upload?.status !== "approved") unsay(earlier);
        continue;
      }
      if (needsNotice(item) && earlier) continue;
      const text = t(earlier ? "outbox.alreadyShared" : "outbox.shared", { name: item.name });
      announced.set(id, text);
      // The Import screen reports on a document's files, which may be hundreds.
      if (!item.cancelTooLate && !item.upload?.document_key) say(text);
      if (!needsNotice(item)) outbox.dismiss(item);
    }
  }

  // Dismissing changes the outbox, so it waits until the outbox has told all its subscribers.
  let isDue = false;
  return outbox.subscribe(() => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      announce();
      isDue = false;
    });
  });
}
