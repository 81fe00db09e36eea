"""Calls that read, share, forward and delete uploads."""

from collections.abc import Collection, Iterable
from typing import IO, Literal, Unpack

import httpx

from airlock_client.calls.base import Calls
from airlock_client.connection import is_path_segment, segment, without_none
from airlock_client.errors import AirlockError, ApiError, AttachmentError
from airlock_client.models import Limits, RealtimeToken, SharingChange, Status, Upload, Visibility
from airlock_client.pages import LARGEST_PAGE, AsyncPages
from airlock_client.tokens import Id, as_strings

# Nothing is served before it is approved, so a post need not wait for the verdict.
ATTACHABLE: tuple[Status, ...] = ("approved", "review", "processing")


class ReadingCalls(Calls):
    async def get_upload(self, upload_id: str) -> Upload:
        """Return an upload, with fresh read URLs."""
        return await self._ask(Upload, "GET", f"/uploads/{segment(upload_id)}")

    async def get_uploads(self, upload_ids: Iterable[str]) -> list[Upload]:
        """Return any number of uploads in the order given, less those that the caller may not see."""
        ids, uploads = list(filter(is_path_segment, dict.fromkeys(as_strings(upload_ids)))), []
        for start in range(0, len(ids), LARGEST_PAGE):
            params = {"ids": ",".join(ids[start : start + LARGEST_PAGE])}
            uploads += (await self.request("GET", "/uploads", params=params))["items"]
        return uploads

    def list_uploads(
        self,
        *,
        status: Status | None = None,
        space: str | None = None,
        owner: str | None = None,
        order: Literal["created", "shared"] | None = None,
        notice: Literal["unread"] | None = None,
    ) -> AsyncPages[Upload]:
        """List the caller's uploads, another owner's, or a space's approved ones. The newest come first.

        With both `space` and `owner`, list that member's files in the space, in any status.
        With `space` alone, `order="shared"` lists them by when its members could first see each.
        With `notice="unread"`, list those whose owner has yet to be told what has become of them.
        """
        return AsyncPages(
            self._connection, "/uploads", status=status, space=space, owner=owner, order=order, notice=notice
        )

    async def check_attachment(
        self,
        upload_id: str,
        *,
        owner: Id,
        space: Id | None,
        visibility: Visibility | None = None,
        statuses: Collection[Status] = ATTACHABLE,
    ) -> Upload:
        """Return an upload if it is this owner's and is shared with this space, or raise `AttachmentError`.

        With `space=None` it must be in no space. With `visibility` it must have exactly that one.
        """
        found = await self.get_uploads([upload_id])
        # Someone else's file gets the same answer as none, so that its id cannot be probed.
        if not found or found[0]["owner"] != str(owner):
            raise AttachmentError("wrong_owner", "You have no such file.", 422)
        [upload] = found
        if upload["status"] not in statuses:
            detail = f"That file cannot be attached, because its status is {upload['status']}."
            raise AttachmentError("wrong_status", detail, 422)
        if upload["space"] != (None if space is None else str(space)):
            raise AttachmentError("wrong_space", "That file is not shared with this space.", 422)
        is_hidden_from_space = space is not None and upload["visibility"] == "private"
        if upload["visibility"] != visibility if visibility else is_hidden_from_space:
            raise AttachmentError(
                "wrong_visibility", f"That file's visibility is {upload['visibility']}.", 422
            )
        if upload["discard_at"]:
            raise AttachmentError("still_a_draft", "That file is a draft. Share it or keep it first.", 422)
        return upload

    async def read_url(self, upload_id: str, variant: str | None = None) -> str:
        """Return a short-lived URL of an approved file, or of a variant, to redirect a browser to."""
        path = f"/preview/{segment(upload_id)}"
        response = await self._connection.to_api("GET", path, params={"variant": variant})
        if response.status_code != httpx.codes.FOUND:
            raise ApiError.from_response(response)
        return response.headers["location"]

    async def download(self, url: str, into: IO[bytes]) -> int:
        """Write the bytes at a read URL to a file, and return their count. A broken transfer is continued."""
        written = 0

        def write(chunk: bytes) -> None:
            nonlocal written
            into.write(chunk)
            written += len(chunk)

        def build() -> httpx.Request:
            return httpx.Request("GET", url, headers={"Range": f"bytes={written}-"} if written else {})

        response = await self._connection.to_storage(build, write)
        if "Range" in response.request.headers and response.status_code != httpx.codes.PARTIAL_CONTENT:
            raise AirlockError("storage_refused", "The download broke off, and could not be continued.", 502)
        return written

    async def share(self, upload_id: str, **change: Unpack[SharingChange]) -> Upload:
        """Change who may see an upload, or keep a draft. `space=None` takes it out of its space."""
        return await self._ask(Upload, "PATCH", f"/uploads/{segment(upload_id)}", change)

    async def forward(
        self,
        upload_id: str,
        *,
        space: str | None = None,
        visibility: Visibility | None = None,
        idempotency_key: str | None = None,
    ) -> Upload:
        """Make a new upload of the caller's from an approved file that they can see."""
        place = without_none({"space": space, "visibility": visibility})
        return await self._create(Upload, f"/uploads/{segment(upload_id)}/copies", place, idempotency_key)

    async def delete_upload(self, upload_id: str, *, unless_published: bool = False) -> None:
        """Cancel or delete an upload, as its owner or an admin."""
        params = {"unless_published": unless_published}
        await self.request("DELETE", f"/uploads/{segment(upload_id)}", params=params)

    async def limits(self) -> Limits:
        """Return the limits in force, and the caller's quota."""
        return await self._ask(Limits, "GET", "/limits")

    async def realtime_token(self, spaces: Iterable[Id] | None = None) -> RealtimeToken:
        """Return Centrifugo's address, and a token that subscribes to the caller's events."""
        scope = None if spaces is None else {"spaces": as_strings(spaces)}
        return await self._ask(RealtimeToken, "POST", "/realtime/token", scope)
