// The page: signing in, a group's posts, and the account.
import { showComposer } from "./composer.js";
import { connect, forward, problemText, setAvatar, whyHidden } from "./files.js";
import { $, say } from "./page.js";
import { call } from "./requests.js";

const REFRESH_MS = 2000;
const WHY_HIDDEN = {
  review: "The file is waiting for a moderator.",
  processing: "The file has yet to be checked.",
};

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** Makes an event handler that shows what the action returns, or why it failed. */
const reporting = (action) => async (event) => {
  event.preventDefault();
  say("");
  say((await action(event).catch(problemText)) ?? "");
};
const reloading = (action) => reporting((event) => action(event).then(() => location.reload()));

function showSignIn() {
  $("#sign-in").hidden = false;
  $("#sign-in").onsubmit = reloading(({ target }) =>
    call("POST", "/session", Object.fromEntries(new FormData(target))),
  );
}

function showAccount({ name, is_moderator }) {
  $("#moderate").hidden = !is_moderator;
  $("#user").textContent = name;
  $("#avatar").onchange = reporting(async ({ target }) => {
    const [file] = target.files;
    // Otherwise choosing the same file again would be no change.
    target.value = "";
    if (file) return setAvatar(file).then(() => "Your avatar is saved.");
  });
  $("#sign-out").onclick = reloading(() => call("DELETE", "/session"));
  const deleteAccount = reloading(() => call("DELETE", "/account"));
  $("#delete-account").onclick = (event) => {
    if (
      confirm("Delete your account, with all your posts and files? Copies that others have forwarded stay.")
    )
      deleteAccount(event);
  };
}

function showGroups({ groups, joined }, group) {
  for (const [id, textContent] of Object.entries(groups)) {
    const ariaCurrent = id === group ? "page" : null;
    $("nav").append(element("a", { href: `?group=${id}`, textContent, ariaCurrent }));
  }
  // The page reloads so that its next token names the group.
  $("#join").onclick = reloading(() => call("PUT", `/groups/${group}/membership`));
  $("#join").hidden = joined.includes(group);
}

function renderPost(post, otherGroups, isOwn) {
  const item = $("#post").content.cloneNode(true);
  $("strong", item).textContent = post.author;
  $("p", item).textContent = post.text;
  if (post.avatar_id)
    Object.assign($(".avatar", item), {
      src: `/attachments/${post.avatar_id}?variant=avatar`,
      hidden: false,
    });
  if (post.file_status === "approved") {
    Object.assign($("a", item), { href: `/attachments/${post.file_id}`, hidden: false });
    $("span", item).textContent = post.file_name;
    $(".picture", item).src = `/attachments/${post.file_id}?variant=medium`;
    // A file with nothing to show keeps only its link.
    $(".picture", item).onerror = ({ target }) => target.remove();
    for (const [id, name] of otherGroups) {
      const onclick = reporting(() => forward(post, id).then(() => `Forwarded to ${name}`));
      $("div", item).append(element("button", { textContent: `Forward to ${name}`, onclick }));
    }
  } else if (post.file_id) {
    const notice = $("em", item);
    notice.textContent = WHY_HIDDEN[post.file_status] ?? "The file has been removed.";
    if (isOwn && post.file_status !== "deleted")
      whyHidden(post.file_id).then((why) => notice.append(` ${why}`), console.warn);
  }
  return item;
}

async function followPosts({ name, groups, joined }, group) {
  const others = joined.filter((id) => id !== group).map((id) => [id, groups[id]]);
  for (let shown; ; await new Promise((resolve) => setTimeout(resolve, REFRESH_MS))) {
    const posts = await call("GET", `/groups/${group}/posts`).catch(() => null);
    if (!posts || JSON.stringify(posts) === shown) continue;
    shown = JSON.stringify(posts);
    $("#posts").replaceChildren(...posts.map((post) => renderPost(post, others, post.author === name)));
  }
}

const account = await call("GET", "/account").catch(showSignIn);
if (account) {
  const group = new URLSearchParams(location.search).get("group") ?? Object.keys(account.groups)[0];
  await connect();
  $("main").hidden = false;
  showAccount(account);
  showGroups(account, group);
  if (account.joined.includes(group)) {
    showComposer(group);
    followPosts(account, group);
  }
}
