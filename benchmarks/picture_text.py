"""Measure the reading of pictures: `python -m benchmarks.picture_text [FOLDER]`.

Words are planted in generated pictures and in the folder's photos. The folder is also read as it is.
"""

import os

# As in the sandbox. It must be set before numpy is loaded.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

from PIL import Image
from rapidocr import RapidOCR

from benchmarks.harness import Figure, print_figures
from benchmarks.media import LIMITS
from devkit.errors import CommandError
from shared.checks.model import KnownFile
from shared.checks.words import WordsCheck
from shared.formats.images import FORMAT
from shared.formats.images.extraction import extract
from shared.formats.model import ImageTooLarge, Source, Undecodable
from shared.formats.picture_text import Models, PictureJob
from shared.formats.picture_text.reading import read_picture
from shared.formats.registry import identify
from shared.formats.text.language import has_language
from shared.uploads.evidence import Extracts
from testkit import lettering
from testkit.builders import saved

PICTURES_OF_EACH_KIND, LEAST_SHARE_CAUGHT, ROUNDS = 40, 0.95, 3
MOST_CPU_MS, MOST_OF_RAPIDOCR = 1500, 0.5
FONTS = Path("/usr/share/fonts/truetype")
LATIN = [lettering.SANS, lettering.SERIF, lettering.POSTER]
CHINESE = [str(FONTS / "wqy/wqy-microhei.ttc"), str(FONTS / "arphic/uming.ttc")]
# For each language: its fonts, the words to plant, the line that takes one, and harmless lines.
LANGUAGES = [
    (LATIN, ["casino", "jackpot", "payday loan"], "Try our {} today", ["See you at six", "Who has the map?"]),
    (CHINESE, ["代开发票", "加微信", "刷单"], "有需要{}的联系我", ["周末一起去爬山吧", "我六点到车站"]),
    (CHINESE, ["賭場", "貸款", "槍械"], "想找{}請聯絡我", ["這週末去爬山嗎", "記得帶雨傘"]),
    (CHINESE[:1], ["カジノ", "出会い系", "副業"], "今すぐ{}に登録", ["駅で待っています", "明日は晴れです"]),
]
WORDS = WordsCheck(word for _, words, _, _ in LANGUAGES for word in words)


def read(content: bytes) -> str:
    """Return what is read in a file's views."""
    views = extract(Source(content, identify(content)[1], len(content), LIMITS)).view_set.views
    jobs = (PictureJob(picture, Models(), seconds=60) for view in views for picture in view.pictures_to_read)
    return "\n".join(line for job in jobs for line in read_picture(job).lines)


def matches(text: str) -> list[str | None]:
    return [each.match for each in WORDS.match(KnownFile("", [], Extracts(passages=[("picture", text)])))]


def planted(photos: Sequence[Image.Image]) -> Iterator[tuple[str, str, bytes]]:
    """Yield the kind of each picture, its word and its JPEG."""
    dice = random.Random(1)
    for fonts, words, pattern, harmless in islice(cycle(LANGUAGES), PICTURES_OF_EACH_KIND):
        font, word, photo = dice.choice(fonts), dice.choice(words), dice.choice(photos)
        line, side = pattern.format(word), max(photo.size)
        lines = dice.sample([line, *harmless], 1 + len(harmless))
        corner = dice.choice("lr") + dice.choice("ad")
        for kind, picture in {
            "light chats": lettering.chat(lines, font),
            "dark chats": lettering.chat(lines, font, is_dark=True),
            "memes": lettering.captioned(
                photo, line, font, letters=photo.width // 16, anchor="m" + corner[1]
            ),
            "watermarks": lettering.captioned(photo, line, font, letters=side // 50, anchor=corner),
            "tilted scans": lettering.scan(lines, font, tilt=dice.uniform(-8, 8)),
        }.items():
            yield kind, word, saved(picture, "JPEG", quality=50)


def accuracy(photos: Sequence[Image.Image]) -> Iterator[Figure]:
    caught = Counter[str]()
    for kind, word, content in planted(photos):
        caught[kind] += word in matches(read(content))
    for kind, count in caught.items():
        yield Figure(f"Words caught in {kind}", f"{count} of {PICTURES_OF_EACH_KIND}")
    total = len(caught) * PICTURES_OF_EACH_KIND
    is_met = caught.total() >= LEAST_SHARE_CAUGHT * total
    yield Figure("Words caught in all", f"{caught.total()} of {total}", f"{LEAST_SHARE_CAUGHT:.0%}", is_met)


def false_alarms(paths: Sequence[Path]) -> Iterator[Figure]:
    texts = []
    for content in map(Path.read_bytes, paths):
        with suppress(Undecodable, ImageTooLarge):
            texts += [read(content)] if identify(content)[0] is FORMAT else []
    yield Figure.at_most(
        f"Held, of the folder's {len(texts)} pictures", sum(map(bool, map(matches, texts))), 0
    )
    yield Figure("Of those, the ones that cost a further call", str(sum(map(has_language, texts))))


def speed() -> Iterator[Figure]:
    lines = [
        f"{number} 点在车站见，记得带上雨伞和水"
        if number % 2
        else f"Shall we meet at the station at {number}?"
        for number in range(16)
    ]
    screenshot = saved(lettering.chat(lines, CHINESE[0]), "PNG")
    threads = {f"EngineConfig.onnxruntime.{each}_op_num_threads": 1 for each in ("intra", "inter")}
    rapidocr = RapidOCR(params={"Global.log_level": "error", **threads})
    if len(read(screenshot).splitlines()) != len(lines):
        raise CommandError("Not all of the screenshot's lines were read.")
    ours, theirs = _cpu_ms(lambda: read(screenshot)), _cpu_ms(lambda: rapidocr(screenshot))
    yield Figure.at_most("A screenshot of 16 lines, with its decoding: CPU time", ours, MOST_CPU_MS, " ms")
    yield Figure.ratio("The same / RapidOCR with its defaults, on one thread", ours, theirs, MOST_OF_RAPIDOCR)


def _cpu_ms(action: Callable[[], object]) -> float:
    samples = []
    for _ in range(ROUNDS):
        began = time.process_time()
        action()
        samples.append(time.process_time() - began)
    return 1000 * statistics.median(samples)


def _photos_among(paths: Sequence[Path]) -> Iterator[Image.Image]:
    for path in paths:
        with suppress(OSError), Image.open(path, formats=["JPEG"]) as photo:
            if min(photo.size) >= 480:
                yield photo.resize((1600, 1600 * photo.height // photo.width))


def main() -> None:
    if not all(Path(font).exists() for font in CHINESE):
        sys.exit("This needs two fonts: `apt-get install fonts-wqy-microhei fonts-arphic-uming`.")
    paths = sorted(path for folder in sys.argv[1:] for path in Path(folder).rglob("*") if path.is_file())
    photos = list(_photos_among(paths)) or [lettering.landscape(seed) for seed in range(10)]
    print_figures([*speed(), *accuracy(photos), *(false_alarms(paths) if paths else ())])


if __name__ == "__main__":
    main()
