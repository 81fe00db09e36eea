"""Manifests, as databases export them and as spreadsheets save them."""

import json
import unicodedata
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from dateutil import tz

from airlock_cli.bulk_upload.dates import DateReader
from airlock_cli.bulk_upload.manifest import read_manifest
from airlock_cli.bulk_upload.rows import BadRow, Row, RowReader
from airlock_cli.bulk_upload.sources import locate
from devkit.errors import CommandError

DATE = datetime(2019, 3, 22, 14, 30, tzinfo=UTC)
HEADER = "path,owner,space,visibility,created_at\n"
CLEAN = f"{HEADER}café.jpg,42,hiking,space,2019-03-22T14:30:00Z\nb.jpg,zoë,,,\n"
ROWS = [
    Row("", "café.jpg", Path("old/café.jpg"), None, "42", "hiking", "space", DATE),
    Row("", "b.jpg", Path("old/b.jpg"), None, "zoë", None, "private", None),
]
JSON_LINES = [
    {"path": "café.jpg", "owner": 42.0, "space": "hiking", "createdAt": int(DATE.timestamp()), "views": [1]},
    {"path": "b.jpg", "owner": "zoë", "space": None},
]


@pytest.fixture
def read(tmp_path):
    def run(content, encoding="utf-8"):
        (tmp_path / "manifest").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_manifest(tmp_path / "manifest", encoding, RowReader(Path("old"))))

    return run


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Old files,,,,\n,,,,\n" + CLEAN.replace("\n", ",,\n") + ",,,,\n\n",
        CLEAN.replace(HEADER, '"Path", Owner ,SPACE,Visibility,Created At\n').replace(",space,", ", Space ,"),
        CLEAN.replace("2019-03-22T14:30:00Z", "3/22/19 2:30 PM").replace(",,,", ",NULL,\\N,"),
        CLEAN.replace("\nb.jpg,zoë,,,", f"\n{HEADER}b.jpg,zoë"),
        CLEAN.replace("_at", "_at,caption").replace("00Z", '00Z,"Two lines,\nof text"'),
        "\n\n".join(map(json.dumps, JSON_LINES)).encode("utf-8-sig"),
    ],
    ids=range(11),
)
def test_however_it_is_saved_a_manifest_gives_the_same_rows(read, saved):
    assert [replace(row, place="") for row in read(saved)] == ROWS


def test_an_old_encoding_must_be_named(read):
    assert all("--encoding" in row.cause for row in read(CLEAN.encode("cp1252")))
    assert [replace(row, place="") for row in read(CLEAN.encode("cp1252"), "cp1252")] == ROWS


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.jpg,,,,", "no owner"),
        (",ada,,,", "either a path or a url"),
        ("a.jpg,ada,,friends,", "private, space or public"),
        ("a.jpg,ada,,space,", "has no space"),
        ("a, b.jpg,ada,,,2019-03-22", "more cells"),
        ("a.jpg,1.23457E+17,,,", "spreadsheet has formatted"),
        ('a.jpg,"1,234",,,', "spreadsheet has formatted"),
        ("a.jpg,ada,7.0,,", "spreadsheet has formatted"),
        ('"a.jpg,ada,,,\nb.jpg,ada,,,\nc".jpg,ada,,,', "rows up to line 4"),
        ("a.jpg,ada,,,01/02/2019", "--day-first"),
        ("a.jpg,ada,,,43546", "no date format"),
        ("a.jpg,ada,,,March 2019", "not a whole date"),
        ("a.jpg,ada,,,2019-03-22 14:30 CST", "known time zone"),
        ("a.jpg,ada,,,0000-00-00 00:00:00", "not a whole date"),
        ("a.jpg,ada,,,2999-01-01", "between 1970 and now"),
    ],
)
def test_a_bad_row_names_its_line_and_its_cause_and_the_next_is_read(read, line, cause):
    bad, good = read(f"{HEADER}{line}\nlast.jpg,ada\n")
    assert isinstance(bad, BadRow) and bad.place.startswith("line 2") and cause in bad.cause
    assert good.id == "last.jpg"


def test_a_bad_line_of_json_spoils_only_itself(read):
    lines = ['{"path": "a"', "[]", '{"path": "a", "owner": []}', '{"url": "file:///a", "owner": "x"}']
    *bad, good = read("\n".join([*lines, '{"path": "a", "owner": "1.0"}']))
    assert ([type(row) for row in bad], good.owner) == ([BadRow] * 4, "1.0")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.jpg,ada\n", "no header"),
        (b"PK\x03\x04\x14\0\xff", "Save a workbook as CSV"),
        ('[\n{"path": "a"}]', "JSON array"),
        ("path,owner,visiblity\n", "Rename it to visibility"),
        ("path,owner,Owner\n", "two columns"),
        (HEADER + "x" * 1024**2, "has a line of over"),
    ],
    ids=range(6),
)
def test_trouble_with_the_whole_manifest_is_named(read, content, cause):
    with pytest.raises(CommandError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("text", "reader"),
    [
        ("2019-03-02 15:30:00+01", DateReader()),
        ("2019/03/02 14:30", DateReader(day_first=True)),
        ("2019-03-02 15:30", DateReader(tz.gettz("Europe/Paris"))),
        ("2019-03-02 14:30 UTC", DateReader(tz.gettz("Europe/Paris"))),
        ("02/03/2019 14:30", DateReader(day_first=True)),
        ("03/02/2019 14:30", DateReader(day_first=False)),
        ("02.03.2019 14:30", DateReader()),
        ("Sat, 02 Mar 2019 16:30:00 GMT+0200", DateReader()),
        ("1551537000000", DateReader()),
    ],
)
def test_a_date_has_one_meaning(text, reader):
    assert reader.read(text) == datetime(2019, 3, 2, 14, 30, tzinfo=UTC)


def test_a_path_from_windows_finds_a_file_that_macos_named(tmp_path):
    (tmp_path / "old").mkdir()
    (file := tmp_path / "old" / unicodedata.normalize("NFD", "café.jpg")).write_bytes(b"x")
    assert locate(tmp_path / "old\\café.jpg").samefile(file)
