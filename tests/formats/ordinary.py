"""A seeded mix of the harmless files that a group chat sees. None of them may be held.

To add a sort of file, write a function that takes a `random.Random` and returns an extension and the
content, and list it in `MAKERS`.
"""

import random
from io import BytesIO
from itertools import cycle, islice

from PIL import Image, ImageDraw

from devkit.cards import sample_photo
from devkit.clips import still_video
from testkit import builders, office_files
from testkit.builders import Pdf, saved

_WORDS = (
    "the a garden meeting seeds water spring plan notes we will order more for next week after lunch shed"
)
_CHAT_LINES = {
    "utf-8": "See you at the café at three 🎉",
    "utf-16": "Bis später, wir treffen uns am Bahnhof.",
    "gb18030": "今天下午三点在二楼开会，请各位准时参加。",
    "big5": "今天下午三點在二樓開會，請各位準時參加。",
    "euc-jp": "今日の午後三時に二階で会議があります。",
    "koi8-r": "Сегодня в три часа собрание на втором этаже.",
}


def mix(count=100, seed=0):
    """Return the names and the contents of this many different files. Each maker takes its turn."""
    chance = random.Random(seed)
    return [_made(maker, number, chance) for number, maker in enumerate(islice(cycle(MAKERS), count), 1)]


def _made(maker, number, chance):
    extension, content = maker(chance)
    return f"{maker.__name__}-{number}.{extension}", content


def sentence(chance, words=12):
    return " ".join(chance.choices(_WORDS.split(), k=words)).capitalize() + "."


def _jpeg(chance, size=(640, 480)):
    return sample_photo(chance.getrandbits(32), size)


def photo(chance):
    image = Image.open(BytesIO(_jpeg(chance, chance.choice([(1280, 960), (720, 1280)]))))
    extension, format = chance.choice([("jpg", "JPEG"), ("jpg", "JPEG"), ("heic", "HEIF"), ("webp", "WEBP")])
    return extension, builders.turned(image, chance.choice([1, 6]), format)


def screenshot(chance):
    image = builders.screenshot(chance.choice([(1170, 2532), (1920, 1080), (720, 4000)]))
    ImageDraw.Draw(image).text((40, 8), sentence(chance), fill="black")
    return "png", saved(image, "PNG", compress_level=1)


def report(chance):
    pdf = Pdf()
    for _ in range(chance.choice([1, 3, 30, 120])):
        pdf.page(sentence(chance))
    return "pdf", pdf.write()


def scan(chance):
    return "pdf", builders.saved_together([Image.open(BytesIO(_jpeg(chance))) for _ in range(2)], "PDF")


def invoice(chance):
    number = chance.randrange(10**6)
    xml = f'<?xml version="1.0"?><Invoice><ID>{number}</ID><Note>{sentence(chance)}</Note></Invoice>'
    return "pdf", Pdf().page(f"Invoice {number}").write_with_attachments({"factur-x.xml": xml.encode()})


def letter(chance):
    return "docx", office_files.letter(body=sentence(chance, 400), picture=_jpeg(chance))


def workbook(chance):
    return "xlsx", office_files.workbook(rows=chance.choice([10, 2000]), last_sheet=sentence(chance))


def slides(chance):
    return "pptx", office_files.slides(
        count=chance.choice([3, 30]), body=sentence(chance), picture=_jpeg(chance)
    )


def log(chance):
    encoding, greeting = chance.choice(list(_CHAT_LINES.items()))
    style = chance.choice(["{}", "\x1b[32m{}\x1b[0m", "\x02\x0304{}\x0f"])
    lines = [
        f"12:{minute:02} {style.format('INFO')} {greeting} {sentence(chance)}\r\n" for minute in range(60)
    ]
    lines.insert(40, "\0" * chance.choice([0, 512]))
    return "log", "".join(lines).encode(encoding)


def page(chance):
    picture = office_files.data_address(_jpeg(chance, (320, 240)), "image/jpeg")
    return "html", f'<!DOCTYPE html><title>Notes</title><p>{sentence(chance)}<img src="{picture}">'.encode()


def video(chance):
    return "mp4", still_video(chance.getrandbits(32))


def archive(chance):
    others = [screenshot, report, invoice, letter, workbook, slides, log, video]
    makers = [photo, photo, *chance.sample(others, 3)]
    files = dict(_made(maker, number, chance) for number, maker in enumerate(makers, 1))
    members = {"trip/": b"", **{f"trip/{name}": content for name, content in files.items()}}
    if chance.random() < 0.5:
        return "zip", office_files.zipped(members | {"trip/Thumbs.db": office_files.OLE, "trip/new.txt": b""})
    forks = {f"__MACOSX/trip/._{name}": office_files.APPLE_DOUBLE for name in files}
    return "zip", office_files.zipped(
        members | forks | {"trip/.DS_Store": office_files.DS_STORE}, descriptors=True
    )


# Photos and screenshots are the commonest, so they take more turns.
MAKERS = [
    *(photo, screenshot, report, letter, archive, log, photo, workbook),
    *(slides, invoice, photo, screenshot, scan, page, photo, video),
]
