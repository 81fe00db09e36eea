// All that the page does with Airlock.
import { Airlock, delayText, en, errorText, reasonText } from "airlock-client";
import { call } from "./requests.js";

const DAY = 24 * 3600;

let airlock;

export async function connect() {
  const grant = () => call("POST", "/airlock-token");
  airlock = new Airlock({ url: (await grant()).url, token: async () => (await grant()).token });
}

/** Starts a private upload, which Airlock deletes after a day unless it is shared. */
export const attach = (file) => airlock.upload(file, { variants: ["medium"], discard_after: DAY });

/** Waits for the verdict, unless that is put off, which can be for hours. */
function arrival(task) {
  const delay = new Promise((resolve) => task.subscribe(({ upload }) => upload?.delayed && resolve(upload)));
  return Promise.race([task.outcome, delay]);
}

export async function send(group, text, task) {
  const upload = task && (await arrival(task));
  if (upload) await airlock.share(requireUsable(upload).id, { space: group, visibility: "space" });
  await addPost(group, text, upload);
}

/** If the post is refused, as for its words, the group must not keep its file. */
async function addPost(group, text, upload) {
  try {
    await call("POST", `/groups/${group}/posts`, { text, upload_id: upload?.id });
  } catch (error) {
    const isRefused = error.status < 500 || error.status === 503;
    if (upload && isRefused) await airlock.share(upload.id, { visibility: "private" });
    throw error;
  }
}

export async function forward(post, group) {
  const copy = requireUsable(await airlock.forwardOnce(post.file_id, { space: group }));
  await addPost(group, post.text, copy);
}

export async function setAvatar(file) {
  const upload = await arrival(airlock.upload(file, { variants: ["avatar"], visibility: "public" }));
  if (!upload.file?.variants.avatar) {
    await airlock.delete(upload.id);
    const why = upload.file ? "That file is not a picture." : explain(upload);
    throw new Error(
      `Your avatar stays as it was. ${upload.delayed ? "It cannot be checked just now. Please try again later." : why}`,
    );
  }
  const { replaced } = await call("PUT", "/account/avatar", { upload_id: upload.id });
  if (replaced) await airlock.delete(replaced);
}

function requireUsable(upload) {
  if (["approved", "review", "processing"].includes(upload.status)) return upload;
  throw new Error(`That file cannot be posted here. ${explain(upload)}`);
}

/** Tells an owner why their file is not shown. */
function explain({ error, delayed, moderation }) {
  if (error) return errorText(error, en);
  if (delayed) return delayText(delayed, en);
  return moderation?.reason ? `${reasonText(moderation.reason, en)}. ${moderation.message ?? ""}` : "";
}

export const whyHidden = async (id) => explain(await airlock.get(id));

/** Words any failure for a member. */
export const problemText = (error) => errorText(error, en);
