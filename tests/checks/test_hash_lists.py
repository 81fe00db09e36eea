"""`airlock blocklist import` and `export`."""

import hashlib

import pytest
from typer.testing import CliRunner

from airlock_cli import cli
from airlock_cli.hash_lists import HashList, Kind
from airlock_client.calls.moderation import HASHES_IN_A_REQUEST
from devkit.errors import CommandError
from shared.formats.pixels.hashing import hash_picture
from testkit.edits import detailed_photo, jpeg
from tests.support.users import body, photo, problem


def sha256(content):
    return hashlib.sha256(content).hexdigest()


A, B = sorted([sha256(b"a"), sha256(b"b")])
AS_SAVED = {
    "no final line break": f"{B}\n{A}".encode(),
    "Notepad": f"{A}\r\n{B}\r\n\r\n".encode("utf-8-sig"),
    "PowerShell": f"\r\n{A.upper()}  \r\n{B.upper()}\r\n".encode("utf-16"),
    "comments and repeats": f"# Shared on Monday\n{A} # again below\n\n{B}\n{A}\n".encode(),
    "sha256sum": f"{A}  été.jpg\n{B} *{B}.png\n".encode(),
    "a spreadsheet": f'id;hash;note\r\n1;"{A}";Grüße\r\n2;"{B}";\r\n;;\r\n'.encode("cp1252"),
    "a kind on each line": f"sha256 {A}\nSHA256,0x{B}\n".encode(),
}


@pytest.mark.parametrize("content", AS_SAVED.values(), ids=AS_SAVED)
def test_a_list_is_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "list").write_bytes(content)
    assert HashList.read(tmp_path / "list", Kind.SHA256) == HashList(Kind.SHA256, [A, B])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no hashes"),
        ("hash\n", "has no hashes"),
        (f"{A[:32]}\n{B}", "Line 1 .* no hash of 64"),
        (f"{A}\n\n{B}0", "Line 3 .* no hash of 64"),
        (f"{A}\n1.2E+63", "Line 2 .* no hash of 64"),
        (f"{A},{B}", "Line 1 .* several hashes"),
        (f"sha256 {A}\npdq {B}", "Line 2 .* marked pdq"),
    ],
    ids=range(7),
)
def test_a_doubtful_list_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "list").write_text(text)
    with pytest.raises(CommandError, match=message):
        HashList.read(tmp_path / "list", Kind.SHA256)


@pytest.fixture
def blocklist(app, tmp_path):
    def run(command, kind, *more, hashes=None):
        if hashes:
            (tmp_path / "shared.txt").write_text("\n".join(hashes))
            more = (*more, str(tmp_path / "shared.txt"))
        caller = ["--url", app.api_url, "--token", app.token(roles=["moderator"])]
        result = CliRunner().invoke(
            cli.app, ["blocklist", command, "--kind", kind, *more, *caller], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.output

    return run


def test_a_long_list_is_one_entry_however_often_it_is_imported(blocklist, owner, moderator):
    hashes = [sha256(photo()), *(sha256(b"%d" % n) for n in range(HASHES_IN_A_REQUEST))]
    said = blocklist("import", "sha256", hashes=hashes)
    assert blocklist("import", "SHA256", hashes=hashes[::-1]) == said

    (entry,) = body(moderator.get("/blocklist"))["items"]
    assert said == f"Entry {entry['id']} has 3,201 sha256 hashes.\n"
    assert (entry["is_list"], entry["note"]) == (True, "shared.txt")
    assert blocklist("export", "sha256").split() == sorted(hashes)
    assert blocklist("export", "pdq") == blocklist("export", "sha256", "--own") == ""
    rejected = moderator.read(owner.upload(photo()))
    assert (rejected["status"], rejected["review"]["block"]) == ("rejected", entry)

    body(moderator.delete(f"/blocklist/{entry['id']}"), 204)
    assert owner.upload(photo())["status"] == "approved"
    assert blocklist("export", "sha256") == ""


def test_a_list_that_is_deleted_and_made_again_has_only_its_new_hashes(owner, moderator):
    path, old, new = f"/blocklist/{A}/hashes", jpeg(detailed_photo(0)), photo()
    for kind, listed in (("sha256", sha256(old)), ("pdq", hash_picture("image", old).orientations[0])):
        body(moderator.post(path, {"kind": kind, "hashes": [listed]}), 204)
    assert owner.upload(old)["status"] == "rejected"
    body(moderator.delete(f"/blocklist/{A}"), 204)

    body(moderator.post(path, {"kind": "sha256", "hashes": [sha256(new)]}), 204)

    assert [body(moderator.get(path, kind=kind))["hashes"] for kind in ("sha256", "pdq")] == [
        [sha256(new)],
        [],
    ]
    assert [owner.upload(each)["status"] for each in (old, new)] == ["approved", "rejected"]


def test_what_one_site_exports_holds_edited_copies_once_imported(blocklist, owner, moderator):
    original = jpeg(detailed_photo(0))
    moderator.decide(owner.upload(original), "reject", block=True)
    exported = blocklist("export", "pdq", "--own").split()
    assert exported == [hash_picture("image", original).orientations[0]]
    assert sha256(original) in blocklist("export", "sha256").split()
    body(moderator.delete(f"/blocklist/{sha256(original)}"), 204)

    blocklist("import", "pdq", "--note", "From a friend", hashes=exported)
    held = moderator.read(owner.upload(jpeg(detailed_photo(0).reduce(2))))
    assert (held["status"], held["review"]["resembles"]["note"]) == ("review", "From a friend")


def test_hashes_of_the_other_kind_get_a_warning(blocklist):
    assert "look like sha256" in blocklist("import", "pdq", hashes=[sha256(b"%d" % n) for n in range(10)])


def test_only_a_moderator_reaches_the_hashes_and_a_file_s_entry_takes_none(owner, moderator):
    moderator.decide(owner.upload(photo()), "reject", block=True)
    path, new = f"/blocklist/{sha256(photo())}/hashes", {"kind": "pdq", "hashes": [A]}

    assert problem(owner.post(path, new)) == problem(owner.get(path, kind="pdq")) == (403, "forbidden")
    assert problem(moderator.post(path, new)) == (422, "invalid_request")
    for unknown in (A, "no's id"):
        assert problem(moderator.get(f"/blocklist/{unknown}/hashes", kind="pdq")) == (404, "not_found")
