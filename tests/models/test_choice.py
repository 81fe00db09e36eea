"""What `airlock models` does before it loads a model, which needs no extra."""

import pytest

from devkit.errors import CommandError
from devkit.models.choice import Choice
from devkit.stack.environment import overridden
from tests.support import CHECKOUT
from tests.support.stack import airlock

EMULATOR = {"CONTENT_SAFETY_ENDPOINT": "http://127.0.0.1:1", "CONTENT_SAFETY_KEY": "ours"}
URL = "http://127.0.0.1:2/v1"


@pytest.mark.parametrize("name", ["demo", "moderation"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_examples_serve_both_routes_however_they_are_saved(tmp_path, name, encoding):
    text = (CHECKOUT / f"examples/models/{name}.toml").read_text()
    (tmp_path / "models.toml").write_text(text, encoding, newline="\r\n")
    assert Choice.read(tmp_path / "models.toml").settings(URL) == {
        "MODERATION_URL": URL,
        "TRANSCRIPTION_URL": URL,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no model"),
        ("[image", "is not TOML"),
        ('[images]\nmodel = "a"', "images: Extra"),
        ('[text]\nmodel = "a"', "text.labels: Field required"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, message):
    (tmp_path / "models.toml").write_text(text)
    with pytest.raises(CommandError, match=message):
        Choice.read(tmp_path / "models.toml")


def test_without_the_extra_the_command_says_how_to_get_it():
    done = airlock("models", "examples/models/demo.toml", cwd=CHECKOUT)
    assert (done.returncode, "make dev-models" in done.stderr) == (1, True), done.stderr


@pytest.mark.parametrize(
    ("defaults", "environment", "endpoint"),
    [
        ({"MODERATION_URL": URL}, {}, None),
        ({}, {"MODERATION_URL": URL}, None),
        ({}, {"CLASSIFIER": "none"}, None),
        ({"TRANSCRIPTION_URL": URL}, {}, EMULATOR["CONTENT_SAFETY_ENDPOINT"]),
        ({"MODERATION_URL": URL}, EMULATOR, EMULATOR["CONTENT_SAFETY_ENDPOINT"]),
    ],
)
def test_the_emulator_gives_way_to_any_other_choice_of_classifier(defaults, environment, endpoint):
    assert overridden(EMULATOR | defaults, environment).get("CONTENT_SAFETY_ENDPOINT") == endpoint
