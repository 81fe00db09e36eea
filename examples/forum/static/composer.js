// Writing posts. Send empties the form at once, so the next post can be written while a file is on its way.
import { attach, problemText, send } from "./files.js";
import { $, say } from "./page.js";

const form = $("#composer");
/** The upload of the file that is in the form. */
let task;
let stopProgress;

function setTask(next) {
  stopProgress?.();
  form.detach.hidden = !next;
  $("progress", form).value = 0;
  stopProgress = (task = next)?.subscribe(({ percent }) => ($("progress", form).value = percent));
}

const cancel = (unwanted) => unwanted?.cancel().catch(console.warn);

/** A file that failed to arrive, as when its sender was signed out, needs a new task. */
const revived = (old) => (old?.state.phase === "failed" ? attach(old.file) : old);

function putBack(draft) {
  const chosen = new DataTransfer();
  if (draft.task) chosen.items.add(draft.task.file);
  form.attachment.files = chosen.files;
  form.text.value = draft.text;
  setTask(draft.task);
}

/** Lists a post until it is sent. One that fails goes back to the form, or stays listed if that is in use. */
async function post(group, text, earlierTask) {
  const draft = { text, task: revived(earlierTask) };
  const item = $("#unsent-post").content.firstElementChild.cloneNode(true);
  $("p", item).textContent = text;
  $("span", item).textContent = draft.task?.file.name ?? "";
  draft.task?.subscribe(({ percent }) => ($("progress", item).value = percent));
  $("#unsent").append(item);
  say("");
  try {
    await send(group, text, draft.task);
    say("Sent");
  } catch (error) {
    say(problemText(error));
    if (form.text.value || task) return offerRetry(item, error, group, draft);
    putBack(draft);
  }
  item.remove();
}

function offerRetry(item, error, group, draft) {
  $("em", item).textContent = `Not sent. ${problemText(error)}`;
  $("progress", item).hidden = true;
  $("div", item).hidden = false;
  $(".retry", item).onclick = () => {
    item.remove();
    post(group, draft.text, draft.task);
  };
  $(".discard", item).onclick = () => {
    item.remove();
    cancel(draft.task);
  };
}

export function showComposer(group) {
  form.hidden = false;
  form.attachment.onchange = () => {
    cancel(task);
    const [file] = form.attachment.files;
    setTask(file && attach(file));
  };
  form.detach.onclick = () => {
    form.attachment.value = "";
    form.attachment.onchange();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    // The second half of a double click finds the form empty.
    if (!form.text.value && !task && $("#unsent li")) return;
    post(group, form.text.value, task);
    form.reset();
    setTask(undefined);
  };
  addEventListener("beforeunload", (event) => $("#unsent li") && event.preventDefault());
}
