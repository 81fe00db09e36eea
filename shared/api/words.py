"""Routes for the site's words, and for checking a text that is no file."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from shared.api.dependencies import App, ModeratorOrAdmin, Service
from shared.api.schemas import ListedWord, ReadVersion, Request, SpaceId
from shared.uploads import responses

MOST_WORDS = 20_000
LONGEST_TEXT = 100_000

router = APIRouter(tags=["moderation"])


class NewWords(Request):
    words: list[ListedWord] = Field(max_length=MOST_WORDS)
    version: ReadVersion = None


class Words(BaseModel):
    words: list[str] = Field(description="Those of BLOCKED_WORDS apply too, and are not listed here.")
    version: int


class NewTextCheck(Request):
    text: str = Field(max_length=LONGEST_TEXT)
    space: SpaceId | None = Field(None, description="Its words and thresholds apply too.")


class TextCheck(BaseModel):
    verdict: Literal["approved", "review", "rejected"]
    reason: str | None = Field(description="As in an upload's `moderation`.")
    findings: list[responses.Finding]


@router.get("/words")
def get_words(app: App, _: ModeratorOrAdmin) -> Words:
    """Return the site's listed words."""
    return Words.model_validate(app.review.words.get(), from_attributes=True)


@router.put("/words")
def put_words(app: App, _: ModeratorOrAdmin, body: NewWords) -> Words:
    """Replace the site's listed words.

    They apply to what is judged, moved, forwarded, reported or rescanned from now on. The list may take 360
    KB when it is compressed.
    """
    saved = app.review.words.put(list(dict.fromkeys(body.words)), body.version)
    return Words.model_validate(saved, from_attributes=True)


@router.post("/text-checks")
def check_text(app: App, caller: Service, body: NewTextCheck) -> TextCheck:
    """Judge a post, a caption or a name as a text file would be.

    A space's rules about files, such as `hold_all`, do not apply. Nothing is stored, so each call pays the
    classifier again. If that cannot answer, or a limit on paid calls is used up, the answer is 503.
    """
    verdict = app.review.text_checks.check(caller, body.text, body.space)
    answer = {"verdict": verdict.status.value, "reason": verdict.reason, "findings": verdict.findings}
    return TextCheck.model_validate(answer)
