"""What an upload says about hidden metadata, and what becomes of a file that cannot be cleaned."""

import hashlib
import io

import docx

from shared.policy.decide import decide
from shared.policy.facts import Facts
from shared.policy.rules import Rules, Thresholds
from shared.uploads.evidence import Evidence, Views
from shared.uploads.states import Status
from tests.support.users import User, download


def letter():
    document, saved = docx.Document(), io.BytesIO()
    document.core_properties.author = "Ada Quince"
    document.add_paragraph("Dear all")
    document.save(saved)
    return saved.getvalue()


def author_of(upload):
    return docx.Document(io.BytesIO(download(upload["file"]["url"]))).core_properties.author


def test_a_document_is_served_clean_unless_its_sender_asks_and_so_are_its_copies(app):
    user, content = User(app), letter()
    clean, kept = user.upload(content, "a.docx"), user.upload(content, "b.docx", keep_metadata=True)

    for upload in (clean, user.forward(clean)):
        assert (author_of(upload), upload["file"]["stripped"]) == ("", True)
        assert upload["file"]["sha256"] == hashlib.sha256(download(upload["file"]["url"])).hexdigest()
    for upload in (kept, user.forward(kept)):
        assert (download(upload["file"]["url"]), upload["file"]["stripped"]) == (content, False)


def test_a_moderator_is_told_before_an_approval_that_a_file_stays_as_it_came(app, moderator):
    held = User(app).upload(b"\x7fELF" + bytes(100), "program")
    assert moderator.read(held)["review"]["stripped"] is False
    assert moderator.decide(held, "approve")["file"]["stripped"] is False


def test_a_file_that_cannot_be_cleaned_is_held_even_where_unscannable_files_are_approved():
    lenient = Rules(Thresholds(4), Thresholds(6), Status.APPROVED, approves_samples=True)
    for coverage in ("complete", "unscannable"):
        evidence = Evidence(coverage=coverage, views=Views(checked=1, total=1), is_checked=True)
        assert decide(Facts(evidence), lenient).status is Status.APPROVED
        evidence.cleaning_failure = "there is no room for its copy"
        verdict = decide(Facts(evidence), lenient)
        assert verdict.status is Status.REVIEW
        assert verdict.cause == "its hidden metadata could not be removed: there is no room for its copy"
