"""What is done about one user and their files. Each story has an owner of its own, with no other files."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress

from azure.data.tables import TableClient

from chaos.ageing import end_hour, use_up_hour
from chaos.ledger import Json, TextCheck, UsedUpHour
from chaos.people import Cast
from chaos.plan import Plan
from chaos.specimens import mark_of
from chaos.stories import Story
from devkit.cards import card_phrase
from shared.errors import Unavailable
from shared.gateways.tables import TableGateway
from shared.resources import Table

# One more than hide a file.
REPORTERS = 6
# A long text needs twice as many.
CHECKS_LEFT = 3


class AccountStory(Story):
    def __init__(self, cast: Cast, plan: Plan, number: int) -> None:
        super().__init__(cast, plan, number)
        self.owner, self._moderator = cast.newcomers.pop(), cast.moderators[0]

    async def any(self, kind: str) -> None:
        plots: dict[str, Callable[[], Awaitable[None]]] = {
            "spammer": lambda: self._stop_a_spammer(is_undone=False),
            "mistaken spammer": lambda: self._stop_a_spammer(is_undone=True),
            "legal hold": self._erase_under_a_hold,
            "new word": self._list_a_word,
            "reports": self._report_until_hidden,
            "hourly limit": self._meet_the_hourly_limit,
        }
        await plots[kind]()

    async def _stop_a_spammer(self, *, is_undone: bool) -> None:
        """A user is suspended with files under way, and their files and the copies of one are taken down."""
        name, public = self.owner.name, {"visibility": "public"}
        files = [self.files.picture(severity) for severity in (0, 4)]
        shown, held = await asyncio.gather(*(self._post(self.owner, each, **public) for each in files))
        copy = await self.chance.choice(self.cast.owners).forward(shown, public)
        await self._suspend(earlier=[shown, held])

        self.ledger.owner_takedowns[name] = is_undone
        job = (await self._moderator.call("POST", "/takedowns", {"owner": name, "reason": "spam"})).json
        self.ledger.acts["takedowns of an owner"] += 1
        # Half of the undoings do not wait for the job, and so may race it.
        if not (is_undone and self.chance.random() < 0.5) and await self._has_become(job, "completed"):
            for upload in filter(None, (shown, copy)):
                if await self.cast.stranger.download(upload):
                    self.ledger.outlived_takedown.append(upload["id"])
        if is_undone:
            await self._moderator.call("DELETE", f"/takedowns/{job['id']}")
            await self._moderator.call("DELETE", f"/suspension?owner={name}")
            self.ledger.suspensions[name] = False
            self.ledger.acts["takedowns undone"] += 1
            await self._send_whole(self.files.text())

    async def _suspend(self, earlier: list[Json]) -> None:
        owner, ledger, late, unfinished = self.owner, self.ledger, self.files.picture(), self.files.text()
        racing, half_sent = await owner.create(late), await owner.create(unfinished)
        await owner.put_part(half_sent, unfinished, 0)
        await owner.put(racing, late)
        await owner.complete(racing, wait=False)
        await self._moderator.call("PUT", f"/suspension?owner={owner.name}", {"reason": "spam"})
        ledger.suspensions[owner.name] = True
        ledger.acts["suspensions"] += 1
        for upload in (half_sent, racing, *earlier):
            status = (await owner.read(upload) or upload)["status"]
            if status == "failed":
                ledger.uploads[upload["id"]].earned = "suspended"
            elif status not in ("approved", "review"):
                ledger.despite_suspension.append((upload["id"], status))
        for made in (await owner.try_to_create(late), await owner.forward(earlier[0], {}, refusals=[403])):
            if made:
                ledger.despite_suspension.append((made["id"], "created"))

    async def _erase_under_a_hold(self) -> None:
        """A user under a legal hold deletes a file and is erased. Then the hold is lifted."""
        admin, name = self._moderator, self.owner.name
        files = [self.files.picture(), self.files.text(self.files.any_severity())]
        uploads = await asyncio.gather(*(self._post(self.owner, each, visibility="public") for each in files))
        await admin.call("PUT", f"/hold?owner={name}", {"note": "A court has asked for it."})
        self.ledger.acts["legal holds"] += 1
        await self.owner.delete(uploads[0])
        self.ledger.acts["erasures deferred"] += await self._has_become(
            await admin.erase(self.owner), "deferred"
        )
        kept = {
            hashlib.sha256((await admin.at_storage("GET", original["url"])).content).hexdigest()
            for upload in (await admin.call("GET", f"/originals?owner={name}")).json["items"]
            for original in upload["originals"]
        }
        for upload, file in zip(uploads, files, strict=True):
            if upload["status"] != "processing" and file.sha256 not in kept:
                self.ledger.lost_under_hold.append(upload["id"])
        await admin.call("DELETE", f"/hold?owner={name}")

    async def _list_a_word(self) -> None:
        """A word of a stored file is listed. Posts meet it at once, and the file by a rescan."""
        word = f"turnip{self._number}"
        upload = await self._post(self.owner, self.files.text_with(word.encode()), visibility="public")
        self.ledger.held_later[upload["id"]] = "word_list"
        await self._moderator.add_word(word)
        await self._moderator.call("POST", "/rescans", {"owner": self.owner.name})
        self.ledger.acts["rescans"] += 1
        posts = {"High tide": "approved", f"Buy a {word}": "review", card_phrase("hate", 6): "rejected"}
        for text, deserved in posts.items():
            answer = await self.cast.back_end.call("POST", "/text-checks", {"text": text})
            self.ledger.text_checks.append(TextCheck(text, deserved, answer.json["verdict"]))
            self.ledger.acts["text checks"] += 1

    async def _report_until_hidden(self) -> None:
        """Several members report a harmless picture at once."""
        upload = await self._post(self.owner, self.files.picture(), visibility="public")
        if upload["status"] != "approved":
            return
        self.ledger.held_later[upload["id"]] = "reported"
        reporters = self.chance.sample(self.cast.owners, REPORTERS)
        await asyncio.gather(*(each.report(upload) for each in (reporters[0], *reporters)))
        if await self.cast.stranger.download(upload):
            self.ledger.outlived_reports.append(upload["id"])

    async def _meet_the_hourly_limit(self) -> None:
        """A user with no checks left tries to upload. With a few left, they send a text that needs more."""
        owner, file = self.owner, self.files.long_text()
        await self._edit_table(lambda table: use_up_hour(table, owner.name, checks_left=0))
        was_refused = await owner.try_to_create(self.files.text(), refusal=429) is None
        await self._edit_table(lambda table: use_up_hour(table, owner.name, CHECKS_LEFT))
        upload = await self._post(owner, file)
        calls = sum(each.mark == mark_of(file.data) for each in self.ledger.passed)
        calls += self.ledger.second_opinions[mark_of(file.data)]
        self.ledger.used_up_hours.append(
            UsedUpHour(owner.name, was_refused, CHECKS_LEFT, calls, upload["status"])
        )
        self.ledger.acts["files that waited for a limit"] += upload["delayed"] == "budget"
        await self._edit_table(lambda table: end_hour(table, owner.name))

    async def _has_become(self, job: Json, status: str) -> bool:
        async def read() -> Json:
            return (await self._moderator.call("GET", f"/jobs/{job['id']}")).json

        return bool((await self._poll(read, lambda each: each["status"] != "running"))["status"] == status)

    async def _edit_table(self, edit: Callable[[TableGateway], None]) -> None:
        # Through the gate, which lets storage finish its writes before a restart.
        connection = self.rig.settings["AzureWebJobsStorage"]
        with TableClient.from_connection_string(connection, Table.RECORDS, retry_total=0) as client:
            while True:
                with suppress(Unavailable):
                    return await asyncio.to_thread(edit, TableGateway(client))
                await asyncio.sleep(1)
