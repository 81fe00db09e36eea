"""A reader of pictures that has no models."""

from collections.abc import Callable

from shared.formats.picture_text import Models, PictureJob, PictureText
from tests.memory.calls import Calls, hooked
from tests.memory.scripted import ScriptedService


class MemoryReading(ScriptedService):
    """Script it with the `PictureText` of a picture."""

    def __init__(self, calls: Calls) -> None:
        super().__init__("reading", calls)
        self.models: Models | None = Models()

    def warm(self) -> None:
        """There is no child to start."""

    @hooked
    def read(self, job: PictureJob, owner: str, check_wanted: Callable[[], object]) -> PictureText:
        text = next(iter(self._answers_to(job.picture)), PictureText())
        return text if job.models else PictureText(codes=text.codes)
