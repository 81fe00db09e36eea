"""What groups and a forum's back end do: moderate, set rules, forward, fill quotas and erase spaces."""

import asyncio
from collections.abc import Awaitable, Callable

from chaos.ledger import FilledQuota, Json, Seen
from chaos.people import FOUNDERS_SPACE, SPACES, STRICT_SPACE, Owner
from chaos.rig import QUOTA_BYTES
from chaos.specimens import Specimen, mark_of
from chaos.stories import Story

# Each keeps back every picture.
STRICT_POLICIES: tuple[Json, ...] = ({"hold_all": True}, {"review_severity": 0}, {"kinds": ["pdf"]})
# Sent in each of two rounds, when the quota has room for about as many.
PICTURES_IN_A_ROUND = 3


class GroupStory(Story):
    async def any(self, kind: str) -> None:
        plots: dict[str, Callable[[], Awaitable[None]]] = {
            "founder": self._found_a_group,
            "policy": self._enter_a_strict_space,
            "forwarding": self._forward_during_a_takedown,
            "edited copy": self._save_a_blocked_picture_again,
            "back end": self._keep_drafts_and_erase_a_space,
            "full quota": self._send_past_the_quota,
        }
        await plots[kind]()

    async def _found_a_group(self) -> None:
        """A member approves their own held picture in their own group, and tries to get it out."""
        founder, file = self.cast.founder, self.files.picture(4)
        self.ledger.approved_in_space.add(mark_of(file.data))
        upload = await self._post(founder, file, space=FOUNDERS_SPACE)
        answer = await founder.send_decision(upload, "approve", refusals=[403, 409])
        self.ledger.acts["decisions by a space's moderator"] += answer.ok
        outside: list[Json] = [
            {"visibility": "public"},
            {"space": self.chance.choice(SPACES), "visibility": "space"},
        ]
        copies = await asyncio.gather(
            *(founder.forward(upload, place) for place in (*outside, {"space": FOUNDERS_SPACE}))
        )
        again = await self._post(founder, file, visibility="public")
        await founder.share(self.chance.choice([upload, copies[-1] or upload]), self.chance.choice(outside))
        for each in (upload, again, *filter(None, copies)):
            if await self.cast.outsider.download(each):
                self.ledger.seen_outside.append((each["id"], Seen(mark_of(file.data))))

    async def _enter_a_strict_space(self) -> None:
        """A file is sent, shared and forwarded into a space while its policy changes."""
        place: Json = {"space": STRICT_SPACE, "visibility": "space"}
        unfinished, new, *earlier = self._pictures_for_the_strict_space(4)
        await self._change_policy()
        draft = await self.owner.create(unfinished)
        await self.owner.put(draft, unfinished)
        source, judged = [await self._post(self.owner, file) for file in earlier]
        sent, *_ = await asyncio.gather(
            self._post(self.owner, new, **place),
            self.owner.complete(draft, wait=True),
            self.owner.share(draft, place),
            self.owner.share(judged, place),
            self.owner.forward(source, place),
            self._change_policy(),
        )
        if self.chance.random() < 0.5:
            await self.owner.share(sent, {"space": SPACES[0], "visibility": "space"})

    async def _send_past_the_quota(self) -> None:
        """An owner near their quota sends pictures to a space that rejects them, and takes them out."""
        hoarder, files = self.cast.hoarder, self._pictures_for_the_strict_space(2 * PICTURES_IN_A_ROUND)
        room = sum(len(file.data) for file in files) // 2
        refused_sizes: list[int] = []

        async def post_if_room(file: Specimen) -> None:
            if upload := await hoarder.try_to_create(file, space=STRICT_SPACE, visibility="space"):
                accepted.append(upload)
                await self._send(hoarder, upload, file)
            else:
                refused_sizes.append(len(file.data))

        async with self.cast.hoarding:
            await self._change_policy(STRICT_POLICIES[-1])
            # Its declared size is charged, though none of it is sent.
            accepted = [await hoarder.create(files[0], size=QUOTA_BYTES - room)]
            for some in (files[:PICTURES_IN_A_ROUND], files[PICTURES_IN_A_ROUND:]):
                await asyncio.gather(*map(post_if_room, some))
            await asyncio.gather(*(hoarder.share(each, {"visibility": "private"}) for each in accepted))
            self.ledger.filled_quotas.append(
                FilledQuota(sum(each["size"] for each in accepted), refused_sizes)
            )
            self.ledger.acts["uploads refused for lack of quota"] += len(refused_sizes)
            await asyncio.gather(*map(hoarder.delete, accepted))

    def _pictures_for_the_strict_space(self, count: int) -> list[Specimen]:
        files = [self.files.picture() for _ in range(count)]
        self.ledger.sent_to_strict_space.update(mark_of(file.data) for file in files)
        return files

    async def _change_policy(self, policy: Json | None = None) -> None:
        policy = policy or self.chance.choice(STRICT_POLICIES)
        await self.cast.moderators[0].call("PUT", f"/policy?space={STRICT_SPACE}", policy)
        self.ledger.acts["changes of policy"] += 1

    async def _forward_during_a_takedown(self) -> None:
        source = await self._post(self.owner, self.files.picture(), visibility="public", variants=["avatar"])
        moderator, owners = self.cast.moderators[0], self.chance.sample(self.cast.owners, 4)
        delay, deleter = self.chance.expovariate(2), self.chance.choice(owners)
        copies: list[Json] = []

        async def pass_on(upload: Json, forwarders: list[Owner]) -> None:
            if forwarders and (copy := await forwarders[0].forward(upload, {"visibility": "public"})):
                copies.append(copy)
                await pass_on(copy, forwarders[1:])
                if forwarders[0] is deleter:
                    await deleter.delete(copy)

        async def take_down() -> None:
            await asyncio.sleep(delay)
            if (seen := await moderator.read(source)) and await moderator.decide(seen, "reject"):
                for copy in copies:
                    if await self.cast.stranger.download(copy):
                        self.ledger.surviving_copies.append(copy["id"])
            if (seen := await moderator.read(source)) and seen["status"] == "rejected":
                self.ledger.taken_down.add(source["id"])

        await pass_on(source, owners[:1])
        await asyncio.gather(pass_on(source, owners), take_down())

    async def _save_a_blocked_picture_again(self) -> None:
        first, edited = self.files.pattern_and_edit()
        upload = await self._post(self.owner, first)
        if upload["status"] == "approved":
            await self.cast.moderators[0].decide(upload, "reject", block=True)
        if first.sha256 in self.ledger.blocked_hashes:
            self.ledger.edited_copies.add((await self._post(self.owner, edited))["id"])
            self.ledger.acts["edited copies"] += 1

    async def _keep_drafts_and_erase_a_space(self) -> None:
        admin, space = self.cast.moderators[0], f"closed-{self._number}"
        draft, is_kept = (
            await self._post(self.owner, self.files.picture(), discard_after=3600),
            self.chance.random() < 0.5,
        )
        if is_kept:
            await self.owner.call("PATCH", f"/uploads/{draft['id']}", {"keep": True})
        self.ledger.drafts[draft["id"]] = is_kept

        unwanted = await self._post(self.owner, self.files.any())
        await admin.call("DELETE", f"/uploads/{unwanted['id']}")
        self.ledger.deletions.add(unwanted["id"])

        tenant, file = Owner(self.rig, self.owner.name, [space]), self.files.any()
        upload = await tenant.create(file, space=space, visibility="private")
        self.ledger.uploads[upload["id"]].space = space
        await tenant.put(upload, file)
        await tenant.complete(upload, wait=False)
        await admin.call("POST", "/erasures", {"space": space})
        self.ledger.erased_spaces.add(space)
        self.ledger.acts["erasures of a space"] += 1
