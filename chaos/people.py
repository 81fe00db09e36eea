"""Everyone who uses the app in a run, and their single acts. Each act writes its result into the ledger."""

import asyncio
import base64
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any
from uuid import uuid4

from chaos.callers import Answer, Caller, Stuck
from chaos.ledger import DecisionSent, Draft, Json, Seen, Sent, State
from chaos.rig import Rig
from chaos.specimens import Specimen, has_secret, mark_of

SPACES = ("birds", "boats", "tides")
OWNERS = 12
# One member has founded the first, and moderates it. The second's policy keeps changing, but lets nothing in.
FOUNDERS_SPACE, STRICT_SPACE = "den", "choir"
ALL_SPACES = (*SPACES, FOUNDERS_SPACE, STRICT_SPACE)


class Person(Caller):
    """Acts take the JSON of an upload. Someone else may have got there first, so most can be refused."""

    async def read(self, upload: Json) -> Json | None:
        answer = await self.call("GET", f"/uploads/{upload['id']}", refusals=[404])
        return answer.json if answer.ok else None

    async def download(self, upload: Json) -> str | None:
        """Follows the permanent link, and returns the URL that it led to, if that gave a file."""
        link = await self.call("GET", f"/preview/{upload['id']}", refusals=[404])
        if link.location and (file := await self.at_storage("GET", link.location)).ok:
            self._rig.ledger.downloads.append((upload["id"], Seen(mark_of(file.content))))
            if has_secret(file.content):
                self._rig.ledger.revealing_downloads.append(upload["id"])
            return link.location
        return None

    async def report(self, upload: Json) -> None:
        await self._act("reports", upload, "POST", "/reports", {"reason": "I do not like it."})

    async def forward(self, upload: Json, place: Json, refusals: Sequence[int] = ()) -> Json | None:
        key = {"Idempotency-Key": uuid4().hex}
        answer = await self.call(
            "POST", f"/uploads/{upload['id']}/copies", place, refusals=[404, 409, *refusals], headers=key
        )
        self._rig.ledger.acts["forwards"] += answer.ok
        return answer.json if answer.ok else None

    async def send_decision(
        self, upload: Json, verdict: str, *, refusals: Sequence[int], block: bool = False
    ) -> Answer:
        """About the version in `upload`, which may be stale by now."""
        ledger, upload_id = self._rig.ledger, upload["id"]
        body = {"verdict": verdict, "version": upload["version"], "block": block}
        answer = await self.call("POST", f"/uploads/{upload_id}/decision", body, refusals=refusals)
        if answer.ok or answer.is_retry:
            hashes = ledger.uploads[upload_id].hashes if upload_id in ledger.uploads else {upload["sha256"]}
            ledger.decisions_sent.append(
                DecisionSent(upload_id, frozenset(hashes), "block" if block else verdict)
            )
        return answer

    async def _act(self, name: str, upload: Json, method: str, route: str, body: Json | None = None) -> bool:
        answer = await self.call(method, f"/uploads/{upload['id']}{route}", body, refusals=[404, 409])
        self._rig.ledger.acts[name] += answer.ok
        return answer.ok

    async def _expect_dead(self, url: str | None, act: str, upload: Json) -> None:
        if url and (await self.at_storage("GET", url)).ok:
            self._rig.ledger.surviving_urls.append((act, upload["id"]))


class Owner(Person):
    def __init__(self, rig: Rig, name: str, moderates: Sequence[str] = ()) -> None:
        super().__init__(rig, name, (*ALL_SPACES, *moderates), ["importer"], moderates)

    async def create(self, file: Specimen, key: str | None = None, **fields: Any) -> Json:
        return (await self._create(file, key or uuid4().hex, fields, refusals=[])).json

    async def try_to_create(self, file: Specimen, refusal: int = 403, **fields: Any) -> Json | None:
        answer = await self._create(file, uuid4().hex, fields, refusals=[refusal])
        return answer.json if answer.ok else None

    async def put(self, upload: Json, file: Specimen) -> None:
        self._rig.ledger.uploads[upload["id"]].hashes.add(file.sha256)
        await self._write(upload["target"]["url"], file.data, upload["target"]["headers"])

    async def put_part(self, upload: Json, file: Specimen, index: int) -> None:
        self._rig.ledger.uploads[upload["id"]].hashes.add(file.sha256)
        size, block_id = upload["parts"]["size"], base64.b64encode(f"{index:06}".encode()).decode()
        url = f"{upload['target']['url']}&comp=block&blockid={block_id}"
        await self._write(url, file.data[index * size : (index + 1) * size], {})

    async def step(self, upload: Json, step: str) -> None:
        """`progress`, `pause` or `resume`."""
        await self._act("progress reports, pauses and resumes", upload, "POST", f"/{step}")

    async def complete(self, upload: Json, *, wait: bool) -> None:
        await self.call("POST", f"/uploads/{upload['id']}/complete?wait={str(wait).lower()}")

    async def share(self, upload: Json, sharing: Json) -> None:
        """One at a time for each upload, so that what is read first still holds."""
        before = await self.read(upload)
        narrows = before and before["visibility"] != "private" and sharing["visibility"] == "private"
        url = await self.download(upload) if narrows else None
        if await self._act("changes of sharing", upload, "PATCH", "", sharing):
            await self._expect_dead(url, "made private", upload)

    async def appeal(self, upload: Json) -> None:
        await self._act("appeals", upload, "POST", "/appeal", {"message": "It is only a test card."})

    async def delete(self, upload: Json) -> None:
        url = await self.download(upload)
        if await self._act("deletions", upload, "DELETE", ""):
            self._rig.ledger.deletions.add(upload["id"])
            await self._expect_dead(url, "deleted", upload)

    async def put_document(self, key: str, draft: Draft, **fields: object) -> Json:
        body = {"markdown": draft.text(), "visibility": draft.visibility, "space": SPACES[0], **fields}
        document = (await self.call("PUT", f"/documents/{key}", body)).json
        self._rig.ledger.documents[self.name, key] = draft
        self._rig.ledger.acts["PUTs of documents"] += 1
        return document

    async def send_files(self, key: str, files: dict[str, Specimen]) -> list[Json]:
        """Send a document's own files, by their paths, and return the list that its PUT needs."""
        listed = [
            {"path": path, "size": len(each.data), "sha256": each.sha256} for path, each in files.items()
        ]
        targets = (await self.call("POST", f"/documents/{key}/files", {"files": listed})).json["targets"]
        for path, file in files.items():
            self._rig.ledger.linked[path] = file.sha256
            await self._write(targets[file.sha256]["url"], file.data, targets[file.sha256]["headers"])
        self._rig.ledger.acts["files sent with documents"] += len(files)
        return listed

    async def delete_document(self, key: str) -> None:
        await self.call("DELETE", f"/documents/{key}")
        self._rig.ledger.documents[self.name, key] = None
        self._rig.ledger.acts["deletions of documents"] += 1

    async def _create(self, file: Specimen, key: str, fields: Json, *, refusals: Sequence[int]) -> Answer:
        body = {"name": file.name, "size": len(file.data), **fields}
        answer = await self.call(
            "POST", "/uploads", body, refusals=refusals, headers={"Idempotency-Key": key}
        )
        if answer.ok:
            self._rig.ledger.uploads.setdefault(answer.json["id"], Sent(self.name, key))
        return answer

    async def _write(self, url: str, data: bytes, headers: dict[str, str]) -> None:
        answer = await self.at_storage("PUT", url, data=data, headers=headers)
        if not answer.ok:
            raise Stuck(f"Storage answered a PUT to an upload URL with {answer.status}")


class Moderator(Person):
    def __init__(self, rig: Rig, name: str) -> None:
        super().__init__(rig, name, roles=["moderator", "admin"])

    async def decide(self, upload: Json, verdict: str, *, block: bool = False) -> bool:
        """Return whether the decision was acknowledged."""
        ledger, upload_id = self._rig.ledger, upload["id"]
        url = await self.download(upload) if verdict == "reject" else None
        sent_at = time.monotonic()
        answer = await self.send_decision(upload, verdict, refusals=[404, 409], block=block)
        if verdict == "approve" and (answer.ok or answer.is_retry):
            ledger.approvals[upload_id] = min(sent_at, ledger.approvals.get(upload_id, sent_at))
        if answer.ok:
            ledger.acts["decisions"] += 1
            # A rejection also holds when the owner has made newer versions meanwhile.
            version = answer.json["version"] if verdict == "reject" else upload["version"] + 1
            ledger.decisions.append(State(upload_id, version, verdict))
            if block:
                ledger.blocked_hashes.add(upload["sha256"])
            await self._expect_dead(url, "taken down", upload)
        return answer.ok

    async def erase(self, owner: Owner) -> Json:
        erasure = (await self.call("POST", "/erasures", {"owner": owner.name})).json
        self._rig.ledger.erased_owners.add(owner.name)
        self._rig.ledger.acts["erasures"] += 1
        return erasure

    async def add_word(self, word: str) -> None:
        """Add a word to the site's list, and start again if somebody else has saved it meanwhile."""
        while word not in (listed := (await self.call("GET", "/words")).json)["words"]:
            await self.call("PUT", "/words", listed | {"words": [*listed["words"], word]}, refusals=[409])
        self._rig.ledger.words.add(word)
        self._rig.ledger.acts["words listed"] += 1


class Cast:
    def __init__(self, rig: Rig, newcomers: int) -> None:
        self.rig = rig
        # A story takes one of these for itself.
        self.newcomers = [Owner(rig, f"newcomer-{number}") for number in range(newcomers)]
        self.back_end = Person(rig, "back-end", roles=["service"])
        self.owners = [Owner(rig, f"owner-{number}") for number in range(OWNERS)]
        self.moderators = [Moderator(rig, f"moderator-{number}") for number in range(2)]
        self.member = Person(rig, "member", ALL_SPACES)
        self.founder = Owner(rig, "founder", [FOUNDERS_SPACE])
        self.hoarder = Owner(rig, "hoarder")
        # One story at a time fills the hoarder's quota.
        self.hoarding = asyncio.Lock()
        self.outsider = Person(rig, "outsider", SPACES)
        self.stranger = Person(rig)
        # By series. Some formats have the time in them, so a file that is made again has other bytes.
        self.popular_files: dict[int, Specimen] = {}

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as sockets:
            for person in (*self.owners, *self.newcomers, self.founder, self.hoarder, self.moderators[0]):
                await sockets.enter_async_context(person.listening())
            await sockets.enter_async_context(self.member.listening(ALL_SPACES))
            yield
