"""Run a file through its format as a sandbox child does, and look into what comes out."""

from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageChops, ImageOps, ImageStat

from shared.formats.model import (
    Allowance,
    Coverage,
    FileType,
    Rendition,
    Undecodable,
    View,
    ViewSet,
)
from shared.formats.registry import identify
from shared.formats.sandbox.answer_rules import AnswerRules
from shared.formats.sandbox.answers import write_answer
from shared.formats.sandbox.messages import Damaged, Hashed, Job
from shared.formats.sandbox.parsing import AnswerReader
from shared.formats.sandbox.pool import LARGEST_ANSWERS
from shared.formats.sandbox.running import run_job
from tests.formats.awkward import LIMITS

# What Pillow may report of a file that holds only pixels, their timing and a colour profile.
_HARMLESS_INFO = {
    *("jfif", "jfif_version", "jfif_unit", "jfif_density", "adobe", "adobe_transform", "progressive"),
    *("progression", "dpi", "compression", "sizes", "interlace", "transparency", "version", "background"),
    *("loop", "extension", "duration", "timestamp", "default_image", "bbox", "blend", "disposal"),
    "icc_profile",
    "exif",
}


@dataclass
class Examined:
    file_type: FileType
    views: list[View]
    total_views: int
    coverage: Coverage
    rendition: Rendition
    view_set: ViewSet

    @classmethod
    def of(cls, file_type, view_set, rendition):
        if isinstance(rendition.content, Path):
            rendition = replace(rendition, content=rendition.content.read_bytes())
        return cls(file_type, list(view_set.views), view_set.total, view_set.coverage, rendition, view_set)


def examine(content, limits=LIMITS):
    """A damaged file is undecodable. Any other exception is a format's bug, and fails the test."""
    format, file_type = identify(content)
    start = content[: format.bytes_needed(len(content), limits)]
    with TemporaryDirectory() as folder:
        job = Job(
            format.extractor,
            start,
            file_type,
            len(content),
            limits,
            Path(folder) if format.is_streamed else None,
        )
        view_sets, rules = [], AnswerRules(job)

        def as_the_host_gets_it(answer):
            write_answer(pipe := BytesIO(), answer)
            rules.check(received := AnswerReader(BytesIO(pipe.getvalue())).read(LARGEST_ANSWERS))
            assert received == answer
            return received

        try:
            rendition = run_job(
                job,
                Allowance(),
                lambda view_set: view_sets.append(as_the_host_gets_it(view_set)),
                lambda hashes: rules.check(Hashed(hashes)),
                lambda _: [],
            )
            rules.check_copy(as_the_host_gets_it(rendition))
        except Undecodable as damage:
            as_the_host_gets_it(Damaged(str(damage), damage.detail, damage.views, damage.rendition))
            view_set = ViewSet(damage.views, len(damage.views), Coverage.UNDECODABLE, cause=str(damage))
            return Examined.of(file_type, view_set, damage.rendition)
        return Examined.of(file_type, view_sets[0], rendition)


def opened(content):
    return Image.open(BytesIO(content))


def upright(content):
    return ImageOps.exif_transpose(opened(content))


def difference(image, reference):
    """The mean difference in the worst channel, of 255, with detail left out."""
    small = [each.convert("RGB").resize((32, 32), Image.Resampling.BOX) for each in (image, reference)]
    return max(ImageStat.Stat(ImageChops.difference(*small)).mean)


def metadata_in(content):
    """The names of all that is not needed to show the picture."""
    image = opened(content)
    image.load()
    return {*(image.info.keys() - _HARMLESS_INFO), *(image.getexif().keys() - {0x112})}
