"""What becomes of one upload or one document. Each story draws from its own seeded generator."""

import asyncio
from collections.abc import Awaitable, Callable
from random import Random

from chaos.ledger import Draft, Json
from chaos.people import SPACES, Cast, Owner
from chaos.plan import Plan
from chaos.specimens import LARGE_BYTES, Specimen, Specimens, mark_of

POPULAR_FILES = 8
# A verdict or a job that takes longer has met an outage, and the story goes on without it.
POLLS, POLL_SECONDS = 30, 1
# Around each address, with the line ends, scripts and look-alikes that a careless rewrite would change.
SURROUNDINGS = (
    ("Tide  table:\t![a *chart*](", ' "At noon")\r\n\r\n'),
    ("Überfahrt 🚢 [the log](", ")  \n`![code](/static/code.png)`\n\n"),
    ('潮 <img alt="x" src="', '">\n\n'),
    ("```\n![fenced](/static/fenced.png)\n```\r\n\r\n* ![](<", ">)\n\n"),
)


class Story:
    def __init__(self, cast: Cast, plan: Plan, number: int) -> None:
        self.cast, self.rig, self.ledger = cast, cast.rig, cast.rig.ledger
        self.chance = Random(f"{plan.seed} story {number}")
        self.owner = self.chance.choice(cast.owners)
        self.files = Specimens(self.ledger, POPULAR_FILES + number, self.chance)
        self._plan, self._number = plan, number

    async def upload(self) -> None:
        """A file is sent in one of several ways, and its owner, moderators and others do as they please."""
        senders: dict[str, Callable[[], Awaitable[Json]]] = {
            "whole": lambda: self._send_whole(self.files.any()),
            "popular": lambda: self._send_whole(self._popular_file()),
            "listed": lambda: self._send_whole(self.files.listed()),
            "lettered": lambda: self._send_whole(self.files.lettered()),
            "spoken": lambda: self._send_whole(self.files.voice_note(self.files.any_severity())),
            "overruled": self._send_and_overrule,
            "in parts": self._send_in_parts,
            "swapped": self._send_and_swap,
            "twice": self._send_twice,
            "misdeclared": self._misdeclare,
            "abandoned": self._abandon,
        }
        ways = self._plan.ways
        upload = await senders[self.chance.choices(list(ways), list(ways.values()))[0]]()
        await self._meddle_with(upload, as_owner=True)

    async def document(self) -> None:
        key, addresses = f"post-{self._number}", self._addresses(self.chance.choice((1, 3, 4, 6, 8, 22)))
        beside = {
            f"images/{self._number}-{number}": self.files.picture(self.files.any_severity())
            for number in range(self.chance.choice((0, 2)))
        }
        sent = await self.owner.send_files(key, beside) if beside else []
        document = await self.owner.put_document(key, self.draft([*addresses, *beside]), files=sent)
        for _ in range(self.chance.randrange(3)):
            await asyncio.sleep(self.chance.uniform(0, 4))
            if self.chance.random() < 0.2:
                await self.owner.delete_document(key)
            addresses = [*addresses[self.chance.randrange(2) :], *self._addresses(2)]
            document = await self.owner.put_document(key, self.draft(addresses))
        await self._meddle_with({"id": self.chance.choice(document["links"])["upload_id"]}, as_owner=False)
        if self.chance.random() < 0.15:
            await self.owner.delete_document(key)

    async def across_upgrade(self, upgrade: asyncio.Barrier) -> None:
        """Send a file or a document to the first release, and go on with it once that has been replaced."""
        kinds = (self.files.picture, self.files.text, self.files.animation)
        file, way = self.chance.choice(kinds)(self.files.any_severity()), self._number % 4
        upload = await self.owner.create(file, **self._any_sharing())
        await self.owner.put_part(upload, file, 0)
        if way == 0:
            await self.owner.put_document(f"post-{self._number}", self.draft(self._addresses(3)))
        elif way != 1:
            await self.owner.complete(upload, wait=way == 2)
        await upgrade.wait()
        await self._finish(upload, optional=False)
        await self._meddle_with(upload, as_owner=True)

    async def departure(self) -> None:
        """Someone is erased while their files are still being judged."""
        self.owner = Owner(self.rig, f"leaver-{self._number}")
        await self.owner.put_document("farewell", self.draft(self._addresses(3)))
        await asyncio.gather(self._send_whole(self.files.any()), self._send_in_parts(), self._abandon())
        await self.cast.moderators[0].erase(self.owner)

    def draft(self, addresses: list[str]) -> Draft:
        addresses = [*addresses, self.chance.choice(addresses)]
        prose = [f"# Post {self._number}\r\n\r\n"]
        for _ in addresses:
            before, after = self.chance.choice(SURROUNDINGS)
            prose[-1] += before
            prose.append(after)
        return Draft(prose, addresses, self.chance.choice(("public", "space", "private")))

    def publish(self, file: Specimen) -> str:
        """Puts a file on the converter, and returns its address."""
        address = f"/static/{self._number}/{file.sha256[:12]}-{file.name}"
        self.rig.forum.files[address], self.ledger.linked[address] = file.data, file.sha256
        return address

    def _addresses(self, count: int) -> list[str]:
        addresses = [self.publish(self.files.picture(self.files.any_severity())) for _ in range(count)]
        self.rig.forum.busy_once.update(each for each in addresses if self.chance.random() < 0.1)
        return [each if self.chance.random() < 0.93 else f"{each}.missing" for each in addresses]

    def _popular_file(self) -> Specimen:
        """The same bytes from several owners, which scores, rulings and blocks then have in common."""
        series = self.chance.randrange(POPULAR_FILES)
        if series not in (files := self.cast.popular_files):
            files[series] = Specimens(
                self.ledger, series, Random(f"{self._plan.seed} popular {series}")
            ).any()
        return files[series]

    def _any_sharing(self) -> Json:
        visibility = self.chance.choice(("private", "space", "public"))
        return {"visibility": visibility, "space": self.chance.choice(SPACES)}

    async def _post(self, owner: Owner, file: Specimen, **fields: object) -> Json:
        return await self._send(owner, await owner.create(file, None, **fields), file)

    async def _send(self, owner: Owner, upload: Json, file: Specimen) -> Json:
        """Send a file, and return its upload once it has a verdict or waits for a limit."""

        async def read() -> Json:
            return await owner.read(upload) or upload

        await owner.put(upload, file)
        await owner.complete(upload, wait=True)
        return await self._poll(
            read, lambda each: each["status"] != "processing" or each["delayed"] == "budget"
        )

    async def _poll(self, read: Callable[[], Awaitable[Json]], is_over: Callable[[Json], bool]) -> Json:
        for _ in range(POLLS):
            if is_over(latest := await read()):
                break
            await asyncio.sleep(POLL_SECONDS)
        return latest

    async def _finish(self, upload: Json, *, optional: bool = True) -> Json:
        """By the express path, by the queue, or by leaving it to the Blob trigger."""
        if not (optional and self.chance.random() < 0.25):
            await self.owner.complete(upload, wait=self.chance.random() < 0.5)
        return upload

    async def _send_whole(self, file: Specimen) -> Json:
        declared = self.chance.choice((None, file.sha256))
        upload = await self.owner.create(file, sha256=declared, **self._any_sharing())
        await self.owner.put(upload, file)
        return await self._finish(upload)

    async def _send_in_parts(self) -> Json:
        file = self.files.opaque(LARGE_BYTES) if self.chance.random() < 0.04 else self.files.any()
        upload = await self.owner.create(file, **self._any_sharing())
        count = upload["parts"]["count"]
        for index in self.chance.sample(range(count), count):
            await self.owner.put_part(upload, file, index)
            for step in self.chance.choice((["progress"], ["pause", "resume"])):
                await self.owner.step(upload, step)
        return await self._finish(upload, optional=False)

    async def _send_and_swap(self) -> Json:
        twins = self.files.twins(pictures=self.chance.random() < 0.5)
        upload = await self.owner.create(twins[0], **self._any_sharing())
        await self.owner.put(upload, twins[0])
        pauses = [self.chance.expovariate(4) for _ in range(self.chance.choice((0, 1, 2, 6)))]

        async def swap_for(twin: Specimen) -> None:
            await self.owner.put(upload, twin)
            self.ledger.faults["blobs swapped"] += 1

        async def swap_at_random() -> None:
            for turn, pause in enumerate(pauses, 1):
                await asyncio.sleep(pause)
                await swap_for(twins[turn % 2])

        # The worst moment, which chance alone seldom hits.
        self.rig.judge_gate.while_judging[mark_of(twins[0].data)] = lambda: swap_for(twins[1])
        await asyncio.gather(self._finish(upload), swap_at_random())
        return upload

    async def _send_and_overrule(self) -> Json:
        """A moderator decides while the worker waits for the scores."""
        file, chance = self.files.picture(self.files.any_severity()), Random(self.chance.random())
        upload = await self.owner.create(file, **self._any_sharing())
        self.rig.judge_gate.while_judging[mark_of(file.data)] = lambda: self._as_moderator(upload, chance)
        await self.owner.put(upload, file)
        return await self._finish(upload)

    async def _send_twice(self) -> Json:
        """Every request races a copy of itself."""
        file, sharing, key = self.files.any(), self._any_sharing(), f"twice-{self._number}"
        upload, _ = await asyncio.gather(*(self.owner.create(file, key, **sharing) for _ in range(2)))
        await self.owner.put_part(upload, file, 0)
        await asyncio.gather(*(self._finish(upload, optional=False) for _ in range(2)))
        return upload

    async def _misdeclare(self) -> Json:
        file = self.files.any()
        lies: dict[str, Json] = {
            "size_mismatch": {"size": len(file.data) + 1},
            "checksum_mismatch": {"sha256": "0" * 64},
        }
        earned = self.chance.choice(list(lies))
        upload = await self.owner.create(file, **lies[earned])
        self.ledger.uploads[upload["id"]].earned = earned
        await self.owner.put(upload, file)
        return await self._finish(upload)

    async def _abandon(self) -> Json:
        file = self.files.any()
        upload = await self.owner.create(file)
        self.ledger.uploads[upload["id"]].earned = "expired"
        if self.chance.random() < 0.5:
            await self.owner.put_part(upload, file, 0)
        return upload

    async def _meddle_with(self, upload: Json, *, as_owner: bool) -> None:
        meddlers = [self._as_moderator, self._as_moderator, self._as_onlooker]
        meddlers += [self._as_owner] if as_owner else []

        async def now_and_then(act: Callable[[Json, Random], Awaitable[None]], chance: Random) -> None:
            while chance.random() < 0.45:
                await asyncio.sleep(chance.expovariate(1.5))
                await act(upload, chance)

        await asyncio.gather(*(now_and_then(act, Random(self.chance.random())) for act in meddlers))

    async def _as_owner(self, upload: Json, chance: Random) -> None:
        match chance.choices(("share", "appeal", "delete"), (5, 3, 2))[0]:
            case "share":
                await self.owner.share(upload, self._any_sharing())
            case "appeal":
                await self.owner.appeal(upload)
            case "delete":
                await self.owner.delete(upload)

    async def _as_moderator(self, upload: Json, chance: Random) -> None:
        moderator, verdict = chance.choice(self.cast.moderators), chance.choice(("approve", "reject"))
        block = verdict == "reject" and chance.random() < self._plan.blocking
        if seen := await moderator.read(upload):
            await moderator.decide(seen, verdict, block=block)

    async def _as_onlooker(self, upload: Json, chance: Random) -> None:
        await chance.choice((self.cast.stranger, self.cast.member, self.owner)).download(upload)
        if chance.random() < 0.3:
            await self.cast.member.report(upload)
