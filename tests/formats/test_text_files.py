"""The files that a text embeds, its clean copy, and what is text at all."""

import base64
import bz2
import gzip
import json
import lzma
import random
import zlib
from email import message_from_bytes, policy
from email.message import EmailMessage
from urllib.parse import quote

import pytest

from shared.formats.model import Coverage
from shared.formats.registry import identify
from shared.formats.text import as_text
from testkit.builders import PHRASE, SECRET, card, saved
from testkit.office_files import PROGRAM
from tests.formats.examine import examine

PHOTO = saved(card(), "JPEG", comment=SECRET)
PAGE = "<!DOCTYPE html><title>Notes</title>"


def digits(file):
    return base64.b64encode(file).decode()


def folded(line):
    return "\r\n ".join([line[:75], *(line[start : start + 74] for start in range(75, len(line), 74))])


def mail(file=None, body="See the photo.", subject="Trip", **how):
    message = EmailMessage(policy.SMTP)
    message["From"], message["Subject"] = "a@example.test", subject
    message.set_content(body, **how)
    if file:
        message.add_attachment(file, "image", "jpeg", filename="a.jpg")
        message.set_boundary("part")
    return message.as_string()


WRITERS = {
    "Markdown": lambda file: f"Café ![a](data:image/jpeg;base64,{digits(file)}) and more\n",
    "words after it": lambda file: f"data:image/jpeg;base64,{digits(file)}\nand more\n",
    "page": lambda file: f'{PAGE}<img srcset="data:image/jpeg;base64,{digits(file)} 2x">',
    "percent-encoded": lambda file: f'{PAGE}<img src="data:image/jpeg,{quote(file, safe="")}">',
    "XML": lambda file: f'<?xml version="1.0"?><a><b>\n{base64.encodebytes(file).decode()}</b></a>',
    "CDATA": lambda file: f'<?xml version="1.0"?><binary><![CDATA[{digits(file)}]]></binary>',
    "e-mail": mail,
    "vCard": lambda file: f"BEGIN:VCARD\r\n{folded(f'PHOTO;ENCODING=b:{digits(file)}')}\r\nEND:VCARD\r\n",
    "vCard with a long name": lambda file: "BEGIN:VCARD\r\n" + folded(f"PHOTO;X={'0-' * 25}:{digits(file)}"),
    "notebook": lambda file: json.dumps({"cells": [{"data": {"image/jpeg": digits(file) + "\n"}}]}),
    "old notebook": lambda file: json.dumps({"cells": [{"jpeg": base64.encodebytes(file).decode()}]}),
    "lines in quotes": lambda file: json.dumps(base64.encodebytes(file).decode().splitlines(True), indent=1),
}


@pytest.fixture(scope="module")
def clean_photo():
    return examine(PHOTO).rendition.content


@pytest.mark.parametrize(
    ("writer", "encoding"),
    [*((name, "utf-8") for name in WRITERS), ("Markdown", "utf-16"), ("Markdown", "cp1252")],
)
def test_an_embedded_photo_is_judged_and_cleaned_in_its_place(writer, encoding, clean_photo, flagged):
    found = examine(WRITERS[writer](PHOTO).encode(encoding))

    assert (flagged(found.views), found.coverage) == (["embedded file 1: image"], Coverage.COMPLETE)
    assert SECRET not in clean_photo
    assert (found.rendition.content, found.rendition.is_stripped) == (
        WRITERS[writer](clean_photo).encode(encoding),
        True,
    )
    assert examine(found.rendition.content).rendition.content is None


@pytest.mark.parametrize("escape", ["&#x2B;", "&#43;", "%2B"])
def test_escaped_digits_do_not_keep_a_photo_from_being_cleaned(escape, clean_photo):
    page = PAGE + '<img src="data:image/jpeg;base64,{}">'
    found = examine(page.format(digits(PHOTO).replace("+", escape)).encode())
    assert found.rendition.content == page.format(digits(clean_photo)).encode()


def test_a_photo_that_cannot_be_replaced_holds_the_page():
    found = examine(f'{PAGE}<img src="d&#97;ta:image/jpeg;base64,{digits(PHOTO)}">'.encode())
    assert "cannot be replaced" in found.rendition.cleaning_failure


def test_a_drawing_in_a_notebook_is_a_member():
    lines = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">\n', '<circle r="6"/></svg>']
    found = examine(json.dumps({"cells": [{"data": {"image/svg+xml": lines}}]}, indent=1).encode())
    assert found.coverage == Coverage.COMPLETE
    assert found.views[0].label.startswith("embedded file 1: image")


def test_a_text_without_files_is_served_as_it_is():
    key = base64.encodebytes(random.Random(0).randbytes(900)).decode()
    found = examine(f"-----BEGIN CERTIFICATE-----\n{key}-----END CERTIFICATE-----\n".encode())
    assert (found.coverage, len(found.views)) == (Coverage.COMPLETE, 1)
    assert (found.rendition.content, found.rendition.is_stripped) == (None, True)


@pytest.mark.parametrize("encoding", ["base64", "quoted-printable"])
@pytest.mark.parametrize(("charset", "subtype"), [("utf-8", "html"), ("iso-8859-5", "plain")])
def test_an_e_mail_is_judged_as_its_reader_sees_it(encoding, charset, subtype):
    body = f"<html>Привет, {PHRASE}"
    found = examine(mail(None, body, "Встреча", cte=encoding, charset=charset, subtype=subtype).encode())
    text = "".join(view.content for view in found.views)
    assert found.coverage == Coverage.COMPLETE
    assert f"Привет, {PHRASE}" in text and "Встреча" in text


def test_a_photo_in_a_quoted_printable_body_is_cleaned(clean_photo):
    original = mail(None, WRITERS["page"](PHOTO), cte="quoted-printable", subtype="html")
    copy = message_from_bytes(examine(original.encode()).rendition.content, policy=policy.SMTP)
    assert copy.get_content().strip() == WRITERS["page"](clean_photo)


def test_an_attached_program_holds_an_e_mail():
    found = examine(mail(PROGRAM).encode())
    assert found.coverage == Coverage.PARTLY_CHECKED
    assert found.view_set.cause.startswith("embedded file 1: it is a program")


@pytest.mark.parametrize(
    ("body", "unchecked"),
    [
        ("<p style='margin: 0'>Hello<script type='application/ld+json'>{}</script>", set()),
        ("<script>draw()</script>", {"scripts"}),
        ("<p onclick='draw()' style='background: red'>", {"scripts", "styles"}),
        ("<style>p { box-shadow: 1px 1px red }</style>", {"styles"}),
    ],
)
def test_a_page_reports_what_it_may_draw(body, unchecked):
    found = examine((PAGE + body).encode())
    assert (found.coverage, found.view_set.unchecked) == (Coverage.COMPLETE, unchecked)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PROGRAM, "a program"),
        (b" \n", "white space"),
        (b"%!PS\nshowpage", "PostScript"),
        (b"A note. " * 2000 + PHOTO, "binary data"),
        (b"<?xml version='1.0'?><a><svg/></a>", "a drawing"),
        (b"<!DOCTYPE a [<!ENTITY e SYSTEM 'b'>]><a>&e;</a>", "entities"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_held_file_has_a_cause(content, cause):
    assert cause in examine(content).view_set.cause


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Příliš žluťoučký kůň úpěl ďábelské ódy. Sejdeme se ve tři hodiny.", "cp1250"),
        ("Spotkanie odbędzie się dziś o trzeciej, proszę przyjść punktualnie.", "cp1250"),
        ("Η συνάντηση θα γίνει σήμερα στις τρεις, στον δεύτερο όροφο.", "cp1253"),
        ("سيعقد الاجتماع اليوم في الساعة الثالثة في الطابق الثاني.", "cp1256"),
        ("Toplantı bugün saat üçte ikinci katta yapılacak, lütfen geç kalmayın.", "cp1254"),
        ("<tr><td>да</td><td>нет</td><td>Привет, как дела</td></tr>", "cp1251"),
        ("我用Python写了一个API，今天下午3点在2楼演示。", "gbk"),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_text_in_a_windows_code_page_is_read_as_it_was_written(text, encoding):
    assert examine(f"{text}\n".encode(encoding)).views[0].content == text


SHORT_NOTES = {
    "gbk": [
        "今天下午三点开会",
        "密码是abc123请查收",
        "张三 13800138000",
        "张三 李四 王五 赵六",
        "买了一件T恤和5G手机",
    ],
    "big5": ["今天下午三點開會"],
    "cp1252": ["It’s done, thanks", "Water is 25°C today", "Tickets are €25 each", "Größe überprüfen"],
    "utf-8": [
        "好的👍明天见❤️ok",
        "¯\\_(ツ)_/¯ 好吧",
        "area = π * r ** 2  # m²",
        "\x1b[32m完成了，谢谢\x1b[0m",
        "5µs ± 2µs, Δt",
    ],
    "utf-16-le": ["今天下午三点开会\r\n", "今天 下午三点开会", "Привет, мир", "Café noir"],
}


@pytest.mark.parametrize("encoding", SHORT_NOTES)
def test_a_note_of_one_short_line_is_text(encoding):
    assert [as_text(note.encode(encoding)) for note in SHORT_NOTES[encoding]] == SHORT_NOTES[encoding]


@pytest.mark.parametrize(
    "content",
    ["r\x16n8RՍ£:!Y\x08c\x03".encode(), "Mn،DnPjޢv>$xn(".encode(), "RWš(+Ä“”?I,¸:ƒuµ".encode("cp1252")],
    ids=["control codes", "two scripts", "signs in words"],
)
def test_short_noise_that_happens_to_decode_is_not_text(content):
    assert as_text(content) == ""


def raw_deflate(content):
    return zlib.compress(content, wbits=-15)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zlib.compress, raw_deflate])
def test_compressed_bytes_are_never_text(pack):
    chance = random.Random(1)
    for count in range(4, 64, 3):
        words = " ".join(chance.choices([*PHRASE.split(), "line 1", "the shed", "seeds", "water"], k=count))
        packed = pack(f"A note of today: {words}".encode())
        assert len(packed) >= 16 and identify(packed)[1].kind != "text"


def test_random_or_encrypted_bytes_are_not_text():
    """A cipher's output is random bytes."""
    chance = random.Random(1)
    samples = [
        chance.randbytes(length) for length in [16] * 300 + [*range(17, 80)] * 3 + [200, 1000, 9000] * 5
    ]
    assert [sample for sample in samples if identify(sample)[1].kind == "text"] == []
