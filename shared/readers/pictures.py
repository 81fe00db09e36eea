"""Reads the words and the QR codes in a file's pictures, within one budget."""

import re
from collections.abc import Sequence
from dataclasses import replace

from shared import logs
from shared.formats.model import View
from shared.formats.picture_text import PictureJob, PictureText, with_neighbours
from shared.formats.sandbox.failures import JobStopped
from shared.formats.sandbox.messages import FormatBug
from shared.formats.sandbox.reading_pool import ReadingPool
from shared.readers.model import Material, Reader, Reading
from shared.readers.passages import as_passages

# Enough for 200 lines of a long screenshot, or 15 pages of a scanned book. QR codes are read past it too.
CPU_SECONDS_FOR_ONE_FILE = 60
_PAST_THE_BUDGET = "the words in its pictures take more than the limit of {} s to read"
_NO_MODELS = "the models that read the words in pictures could not be loaded"
_STOPPED = "reading the words in one of its pictures was stopped"
# A word, or one character of a script that has no spaces, or a sign.
_TOKEN = re.compile(r"[^\W\u2e80-\uffff]+|\S")


class PictureReader(Reader):
    name, medium = "pictures", "picture"

    def __init__(self, pool: ReadingPool) -> None:
        self._pool = pool

    def read(self, material: Material) -> Reading:
        file, known_lines = _FileReading(self._pool, material), _KnownLines(material.passages)
        found: list[View] = []
        known_codes, qr_code = set[str](), None
        for view in material.views:
            text = file.read(view)
            found += as_passages(f"text in {view.label}", known_lines.new_among(text.lines))
            if codes := [code for code in dict.fromkeys(text.codes) if code not in known_codes]:
                known_codes.update(codes)
                found += as_passages(label := f"QR code in {view.label}", codes)
                qr_code = qr_code or label
        return Reading(found, file.models is not None and file.cause is None, file.cause, qr_code)


class _FileReading:
    """Reads one picture after another. Once the budget is spent, it drops the models."""

    def __init__(self, pool: ReadingPool, material: Material) -> None:
        self.models = pool.models
        self.cause: str | None = None
        self._pool, self._material = pool, material
        self._seconds_left = float(CPU_SECONDS_FOR_ONE_FILE)
        self._previous: bytes | None = None

    def read(self, view: View) -> PictureText:
        assert isinstance(view.content, bytes)
        parts = [self._read_words(picture) for picture in view.pictures_to_read]
        if view.to_read is not None:
            parts.append(self._run(PictureJob(view.content, None)))
        return PictureText(
            [code for part in parts for code in part.codes], [line for part in parts for line in part.lines]
        )

    def _read_words(self, picture: bytes) -> PictureText:
        if self.models and self._seconds_left < 0:
            self.models, self.cause = None, _PAST_THE_BUDGET.format(CPU_SECONDS_FOR_ONE_FILE)
        text = self._run(PictureJob(picture, self.models, self._seconds_left, self._previous))
        self._seconds_left -= text.seconds
        self._previous = None if self.cause else picture
        if text.models_error:
            logs.error("picture_text.no_models", cause=text.models_error)
            self.models, self.cause = None, _NO_MODELS
        elif text.is_cut_short:
            self.models, self.cause = None, _PAST_THE_BUDGET.format(CPU_SECONDS_FOR_ONE_FILE)
        return text

    def _run(self, job: PictureJob) -> PictureText:
        # The second try is for the QR codes.
        for attempt in (job, replace(job, models=None)):
            self._material.check_wanted()
            if attempt is not job:
                self.models, self.cause = None, _STOPPED
            try:
                return self._pool.read(attempt, self._material.owner, self._material.check_wanted)
            except (JobStopped, FormatBug) as failure:
                logs.warning("picture_text.stopped", cause=failure)
        return PictureText()


class _KnownLines:
    """What the file's own text or an earlier picture has given, so that it is not paid for again."""

    def __init__(self, own: Sequence[View]) -> None:
        self._own, self._text = own, ""
        self._lines: set[str] = set()

    def new_among(self, lines: Sequence[str]) -> list[str]:
        if lines and not self._text:
            self._text = _tokens(" ".join(str(passage.content) for passage in self._own))
        keys = list(map(_tokens, lines))
        is_new = [key not in self._lines and key not in self._text for key in keys]
        self._lines.update(keys)
        return [lines[position] for position in with_neighbours(is_new)]


def _tokens(text: str) -> str:
    """Put a space around each token, so that one text is found in another only as whole words."""
    return f" {' '.join(_TOKEN.findall(text))} "
