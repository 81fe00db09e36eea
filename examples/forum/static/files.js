// All that the page does with Airlock.
import { Airlock, en, reasonText } from "airlock-client";
import { call } from "./requests.js";

const DAY = 24 * 3600;

let airlock;

export async function connect() {
  const grant = () => call("POST", "/airlock-token");
  airlock = new Airlock({ url: (await grant()).url, token: async () => (await grant()).token });
}

/** Starts a private upload, which Airlock deletes after a day unless it is shared. */
export function attach(file, showPercent) {
  const task = airlock.upload(file, { variants: ["medium"], discard_after: DAY });
  task.subscribe(({ percent }) => showPercent(percent));
  return task;
}

export async function send(group, text, task) {
  const upload = await task?.outcome;
  if (upload) await airlock.share(upload.id, { space: group, visibility: "space" });
  await call("POST", `/groups/${group}/posts`, { text, upload_id: upload?.id });
}

export async function forward(post, group) {
  const copy = await airlock.forward(post.file_id, { space: group });
  await call("POST", `/groups/${group}/posts`, { text: post.text, upload_id: copy.id });
}

export async function whyRejected(id) {
  const { moderation } = await airlock.get(id);
  return `${reasonText(moderation.reason, en)}. ${moderation.message ?? ""}`;
}

export async function setAvatar(file) {
  const upload = await airlock.upload(file, { variants: ["avatar"], visibility: "public" }).outcome;
  const { replaced } = await call("PUT", "/account/avatar", { upload_id: upload.id });
  if (replaced) await airlock.delete(replaced);
}
