"""Two tabs that share storage act at random against the real API, and no file is lost, doubled or deleted.

The seed fixes what the user does and which requests fail. Push and polls keep their own time.
"""

import hashlib
import os
import random
from collections import Counter
from pathlib import Path

import pytest

from devkit.stack.azurite import allow_browsers
from tests.support.users import User, body, photo
from tests.support.waiting import wait_for
from tests.web.helpers import MIB

pytestmark = pytest.mark.tables("memory")

SET_UP = Path(__file__).with_name("outbox_tab.js").read_text().rstrip(";\n")
STORED = "JSON.stringify(Object.entries(localStorage).sort())"
SEEDS = range(int(os.environ.get("AIRLOCK_MODEL_SEEDS", "2")))
STEPS = 80
PHOTO = photo()
# The padding of each file. Two have a second part, and two are of one size.
FILES = {"a.jpg": 0, "b.jpg": 0, "c.jpg": 1000, "d.jpg": 4 * MIB, "e.jpg": 4 * MIB + 1}
ACTIONS = {"request": 12, "choose": 5, "pause": 2, "resume": 2, "cancel": 2, "reload": 1}
FATES = {"arrives": 4, "answer lost": 2, "lost": 1}


class Model:
    """What the user has asked for, and so what they may expect."""

    def __init__(self, user, tabs, set_up):
        self.user, self.tabs, self.set_up = user, tabs, set_up
        self.chosen, self.posted = set(), {}
        # The files on which the user's last word was Cancel.
        self.cancelled = set()

    def act(self, chance):
        tab, name = chance.choice(self.tabs), chance.choice(list(FILES))
        action, fate = (chance.choices(list(odds), odds.values())[0] for odds in (ACTIONS, FATES))
        print(self.tabs.index(tab), action, fate if action == "request" else name)
        if action == "request":
            tab.wait_for_function("tab.isReady()", polling=20)
            tab.evaluate("fate => tab.release(fate)", fate)
        elif action == "choose":
            self.choose(tab, name)
        elif action == "reload":
            tab.reload()
            self.set_up(tab)
        elif tab.evaluate(f"name => tab.{action}(name)", name):
            self.cancelled.add(name)
        # A person is slower than a ticket's way from one tab to the other.
        wait_for(
            lambda: len({each.evaluate(STORED) for each in self.tabs}) == 1, "the tabs' storage to agree"
        )

    def choose(self, tab, name):
        tab.evaluate("([name, padding]) => tab.choose(name, padding)", [name, FILES[name]])
        tab.wait_for_function("name => tab.isMatched(name)", arg=name, polling=20)
        self.chosen.add(name)
        self.cancelled.discard(name)

    def check_always(self):
        """No file is posted twice, and a post never goes away."""
        uploads = body(self.user.get("/uploads"))["items"]
        posts = [upload for upload in uploads if upload["status"] == "approved"]
        assert max(Counter(post["name"] for post in posts).values(), default=1) == 1
        now = {post["name"]: post["id"] for post in posts}
        assert self.posted.items() <= now.items()
        self.posted = now
        return uploads

    def check_at_rest(self):
        """Each file is posted, or was cancelled, or has one row in each tab that asks for it again."""
        uploads = self.check_always()
        unposted = self.chosen - self.posted.keys()
        for tab in self.tabs:
            rows = [row for row in tab.evaluate("tab.rows()") if row["stage"] != "cancelled"]
            assert len(rows) == len({row["name"] for row in rows}), rows
            stages = {row["name"]: row["stage"] for row in rows}
            for name in unposted:
                expected = {None} if name in self.cancelled else {"interrupted"}
                assert stages.get(name) in expected, (name, rows)
            assert {name for name, stage in stages.items() if stage == "approved"} == self.posted.keys(), rows
        assert {upload["name"] for upload in uploads} <= self.posted.keys() | (unposted - self.cancelled)
        return True


@pytest.mark.parametrize("seed", SEEDS)
def test_each_file_is_posted_exactly_once_or_visibly_not_at_all(site, start_app, storage, open_page, seed):
    allow_browsers(storage, [site])
    # Every other run has no push, so that its tabs learn late of what the other has done.
    app = start_app(cors=[site], **({"CENTRIFUGO_API_URL": None} if seed % 2 else {}))
    user, chance = User(app), random.Random(seed)

    def set_up(tab):
        tab.evaluate(SET_UP, {"url": app.api_url, "token": app.token(user.sub), "photo": list(PHOTO)})
        tab.wait_for_function("tab.isLoaded()", polling=20)

    first = open_page(f"{site}/pages/client.html")
    second = first.context.new_page()
    second.goto(first.url)
    model = Model(user, [first, second], set_up)
    for tab in model.tabs:
        tab.on("dialog", lambda warning: warning.accept())
        set_up(tab)

    for _ in range(STEPS):
        model.act(chance)
        model.check_always()

    def carry_on():
        for tab in model.tabs:
            tab.evaluate("tab.openGate(), tab.rows().forEach(({ name }) => tab.resume(name))")
        return model.check_at_rest()

    wait_for(carry_on, "every file to come to rest", timeout=60, interval=0.25)
    for name in sorted(model.chosen - model.cancelled):
        model.choose(chance.choice(model.tabs), name)
    wait_for(
        lambda: carry_on() and model.chosen - model.cancelled <= model.posted.keys(), "the rest", 60, 0.25
    )
    posts = model.check_always()
    for post in posts:
        content = PHOTO + post["name"].encode() + bytes(FILES[post["name"]])
        assert post["sha256"] == hashlib.sha256(content).hexdigest()
    assert user.quota_used() == sum(post["size"] for post in posts)
