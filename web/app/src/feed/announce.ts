import type { Outbox, OutboxItem, Unsubscribe } from "airlock-client";
import { sentences, t } from "../lib/i18n";
import { say, unsay } from "../lib/toasts.svelte";
import { explain } from "../lib/words";
import { needsNotice } from "./stages";

/** Tells the user when a file of theirs is published, or is chosen again after its verdict, on any screen. */
export function announcePosts(outbox: Outbox): Unsubscribe {
  /** What was said of each published upload. */
  const announced = new Map<string, string>();
  /** The latest item of each upload. */
  const latest = new Map<string, OutboxItem>();

  function announce(item: OutboxItem) {
    const { upload, stage, task, name } = item;
    if (!upload) return;
    const [before, earlier] = [latest.get(upload.id), announced.get(upload.id)];
    latest.set(upload.id, item);
    const isChosenAgain = task && !before?.task && before?.stage === stage;
    if (stage !== "approved") {
      if (earlier && upload.status !== "approved") unsay(earlier);
      if (isChosenAgain && (stage === "rejected" || stage === "review"))
        say(sentences(t("outbox.alreadySent", { name, stage }), explain(upload)), "bad");
      return;
    }
    // One that was published before this page heard of it has a row, or has had one on some device.
    const isOld = (needsNotice(item) || upload.notice) && (!before || before.stage === stage) && !task;
    const isSaid = earlier && before?.stage === stage && needsNotice(item) && !isChosenAgain;
    // The Import screen reports on a document's files, which may be hundreds.
    if (!(isOld || isSaid || item.cancelTooLate || upload.document_key)) {
      const text = t(earlier && before?.stage === stage ? "outbox.alreadyShared" : "outbox.shared", { name });
      announced.set(upload.id, text);
      say(text);
    }
    if (!needsNotice(item)) outbox.dismiss(item);
  }

  // Dismissing changes the outbox, so it waits until the outbox has told all its subscribers.
  let isDue = false;
  return outbox.subscribe(() => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      outbox.state.items.forEach(announce);
      isDue = false;
    });
  });
}
