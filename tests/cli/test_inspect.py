"""`airlock inspect`, with the real sandbox and no app."""

import json
from unittest.mock import patch

import pytest
from typer.testing import CliRunner

from airlock_cli import cli
from devkit.clips import still_video
from devkit.errors import CommandError
from shared.formats.sandbox.failures import ChildCrashed
from shared.formats.sandbox.pool import Sandbox
from testkit import lettering
from testkit.builders import camera_exif, saved, scene
from testkit.office_files import PROGRAM, zipped
from tests.support.stack import airlock
from tests.support.users import photo

PHOTO = saved(scene(), "JPEG", exif=camera_exif())


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    monkeypatch.setenv("READ_PICTURE_TEXT", "false")

    def run(content, *options):
        (tmp_path / "file").write_bytes(content)
        arguments = ["inspect", str(tmp_path / "file"), "--json", *options]
        return json.loads(CliRunner().invoke(cli.app, arguments, catch_exceptions=False).stdout)

    return run


def test_it_prints_the_members_the_views_what_is_removed_and_the_calls(tmp_path):
    screenshot = saved(lettering.chat(["See you at six"], size=(720, 200)), "PNG")
    (path := tmp_path / "trip.zip").write_bytes(zipped({"beach.jpg": PHOTO, "chat\x1b[2J.png": screenshot}))
    done = airlock("inspect", path)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert (done.returncode, "\x1b" in done.stdout) == (0, False), done.stderr
    assert lines[:3] == [
        "Format archive, application/zip",
        "Coverage complete",
        "Members beach.jpg (image/jpeg)",
    ]
    assert "Removed beach.jpg: GPS position" in lines and '"See you at six"' in done.stdout
    assert lines[-1].startswith("Calls 4 to each classifier: 2 for pictures, 2 for text")


def test_a_file_that_must_wait_has_its_cause_and_few_calls(inspect):
    report = inspect(zipped({"setup": PROGRAM} | {f"{seed}.jpg": photo(seed) for seed in range(9)}))
    assert report["coverage"][0].startswith("unscannable: setup: ")
    assert report["calls"] == ["5 to each classifier, since only a moderator can approve it"]
    assert report["unchecked"] == ["picture_text"]


def test_keep_metadata_serves_the_same_bytes(inspect):
    report = inspect(zipped({"beach.jpg": PHOTO}), "--keep-metadata")
    assert report["served"][0].startswith("the same bytes") and "stripped: false" in report["removed"][0]


def test_a_video_and_a_damaged_photo_are_described(inspect):
    assert "as video/mp4, inline" in inspect(still_video(1))["served"][0]
    assert inspect(PHOTO[:200])["coverage"][0].startswith("undecodable: ")


def test_it_follows_the_settings_and_names_a_wrong_one(inspect, monkeypatch):
    monkeypatch.setenv("MAX_IMAGE_PIXELS", "1000")
    assert inspect(PHOTO)["refused"][0].startswith("image_too_large")
    monkeypatch.setenv("MAX_IMAGE_PIXELS", "many")
    with pytest.raises(CommandError, match="MAX_IMAGE_PIXELS"):
        inspect(PHOTO)


def test_a_crash_has_the_cause_that_an_upload_gives_and_not_what_the_child_printed(inspect):
    with patch.object(Sandbox, "run", side_effect=ChildCrashed("signal 11\nExtension modules: numpy")):
        assert inspect(PHOTO)["coverage"] == ["undecodable: its decoder crashed on it"]
