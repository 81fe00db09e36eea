"""One user fills the sandbox with files that never finish, while another sends photos."""

import asyncio
from random import Random

from chaos.ledger import Json
from chaos.people import Cast, Owner
from chaos.specimens import Specimen, Specimens
from testkit.costly import pdf_of_shadings

PHOTOS = 4
# No story draws from this series.
SERIES = 1900
POLL_SECONDS = 0.3
# The sandbox stops one of these files after 15 s of CPU time.
CPU_SECONDS_UNTIL_BUSY = 1.5


async def send_photos_behind_costly_files(cast: Cast, count: int) -> None:
    """Note in the ledger each photo whose verdict comes only after a costly file's."""
    rig, (sender, other), file = cast.rig, cast.owners[:2], Specimen("shadings.pdf", pdf_of_shadings())
    costly = [await _send(sender, file) for _ in range(count)]
    photos = Specimens(rig.ledger, SERIES, Random(0))
    async with asyncio.TaskGroup() as waiting:
        for upload in costly:
            waiting.create_task(sender.complete(upload, wait=True))
        while max((each.cpu_times().user for each in rig.hosts.sandbox_children()), default=0) < (
            CPU_SECONDS_UNTIL_BUSY
        ):
            await asyncio.sleep(POLL_SECONDS)
        for number in range(PHOTOS):
            photo = await _send(other, photos.picture())
            await other.complete(photo, wait=number % 2 == 0)
            while await _is_processing(other, photo):
                await asyncio.sleep(POLL_SECONDS)
            if not all([await _is_processing(sender, upload) for upload in costly]):
                rig.ledger.held_up.append(photo["id"])
        for upload in costly:
            await sender.delete(upload)
    rig.ledger.acts["costly files"] += count


async def _send(owner: Owner, file: Specimen) -> Json:
    upload = await owner.create(file)
    await owner.put_part(upload, file, 0)
    return upload


async def _is_processing(owner: Owner, upload: Json) -> bool:
    return bool((await owner.read(upload) or upload)["status"] == "processing")
