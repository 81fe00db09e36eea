"""A moderator sees what the checks saw, with no download, or is told what failed."""

import re
from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from devkit.cards import card_image, card_phrase
from testkit.builders import Pdf, saved
from testkit.tables import prose
from tests.support.users import User, body
from tests.web.helpers import unique
from tests.web.moderating import (
    button,
    decide,
    expect_message,
    held,
    judged_views,
    open_case,
    record_decisions,
)
from tests.web.screens import held_for_review, take_up

pytestmark = pytest.mark.tables("memory")

PHRASE = card_phrase("violence", 4)


@pytest.fixture
def backend(own_backend):
    return own_backend


def test_a_long_text_opens_at_the_deciding_passage_and_scrolls_by_keyboard(window, backend):
    lines = [f"Café: {line[:34].strip()}" for line in prose(400_000).splitlines()[:3800]]
    lines[3000] = unique(PHRASE + " <b>{}</b>")
    upload = held(backend, "\n".join(lines).encode("utf-16"), ".txt")
    console = window("moderator", "review")
    case = take_up(console, upload["name"])
    expect(case).not_to_contain_text(PHRASE)
    console.keyboard.press("v")
    passage = case.get_by_role("region", name=upload["moderation"]["view"])
    expect(passage).to_contain_text("\n".join(lines[2999:3001]))
    console.keyboard.press("PageDown")
    expect(passage).not_to_have_js_property("scrollTop", 0)

    expect(judged_views(case)).to_have_count(upload["moderation"]["views"]["total"])
    judged_views(case).first.click()
    expect(case.get_by_role("region", name="passage 1", exact=True)).to_contain_text(lines[0])


def test_a_case_opens_at_what_decided_it_even_if_its_reason_names_no_view(window, backend, colleague):
    pdf = Pdf()
    for picture in (None, None, pdf.picture(card_image("violence", 4, (240, 160))), None):
        pdf.page(unique("Minutes {}"), picture)
    content = pdf.write()
    upload = held(backend, content, ".pdf")
    console = window("moderator", "review")
    case = take_up(console, upload["name"])
    expect(case.get_by_role("img", name="page 3")).not_to_have_js_property("naturalWidth", 0)
    expect(judged_views(case).filter(has_text="Deciding")).to_have_text("page 3 Deciding")
    console.keyboard.press("h")
    expect(case.get_by_role("img", name="page 2")).to_be_visible()

    colleague.decide(upload, "reject")
    owner = User(backend)
    again, appealed = (owner.upload(content, unique("again-{}.pdf")) for _ in range(2))
    colleague.decide(appealed, "reject")
    body(owner.post(f"/uploads/{appealed['id']}/appeal", {"message": "It is a film still"}))
    for each, reason in ((again, "has rejected this file before"), (appealed, "Appealed")):
        expect(take_up(console, each["name"]).get_by_label("Scores")).to_contain_text(reason)
        expect(case.get_by_role("img", name="page 3")).to_be_visible()
        expect(judged_views(case).filter(has_text="Deciding")).to_have_text("page 3 Deciding")

    space = unique("space-{}")
    colleague.set_policy(space, words=["medlar", "13800138000"])
    table = "".join(f"{number},walk,{number * 7}\n" for number in range(6000))
    for text, word in ((prose(40_000), "medlar"), (table, "13800138000")):
        long_text = User(backend, spaces=[space]).upload(
            f"{text} {word}\n".encode(), unique("{}.txt"), space=space
        )
        take_up(console, long_text["name"])
        button(case, "Show").click()
        expect(case.locator("mark")).to_have_text(word)
        expect(case.locator("mark")).to_be_in_viewport()


def test_a_transparent_picture_is_shown_on_white_and_on_black(window, backend):
    picture = card_image("violence", 4, (240, 160)).convert("RGBA").crop((-60, -60, 300, 220))
    upload = held(backend, saved(picture, "PNG") + unique().encode(), ".png")
    console = window("moderator", "review")
    case = take_up(console, upload["name"])
    console.keyboard.press("v")
    for backdrop, level in {"white": 255, "black": 0}.items():
        shown = Image.open(BytesIO(case.get_by_role("img", name=f"image on {backdrop}").screenshot()))
        above_the_card = shown.width // 2, shown.height // 2 - 100
        assert shown.convert("L").getpixel(above_the_card) == pytest.approx(level, abs=5)


def test_a_failure_of_storage_is_named_and_stops_a_decision_until_it_is_mended(window, backend, colleague):
    upload = held_for_review(backend)
    address = f"**/uploads/{upload['id']}"

    def answer_unavailable(route):
        problem = {"code": "unavailable", "detail": "Storage is unavailable."}
        route.fulfill(response=route.fetch(), status=503, json=problem)

    def leave_out_the_views(route):
        answer = route.fetch()
        review = answer.json()["review"] | {"views": None, "content_type": "application/octet-stream"}
        route.fulfill(response=answer, json=answer.json() | {"review": review})

    console = window("moderator", "review")
    decisions = record_decisions(console)
    for pattern, fault, cause in [
        (address, answer_unavailable, "Storage is unavailable."),
        (address, leave_out_the_views, "Airlock could not prepare"),
        (re.compile(r"[?&]sig="), lambda route: route.abort(), "Storage did not send the picture."),
    ]:
        console.route(pattern, fault)
        console.reload()
        case = take_up(console, upload["name"])
        expect(case.get_by_role("alert")).to_contain_text(cause)
        decide(console, "r")
        expect_message(console, "The file could not be")
        console.unroute(pattern)
        button(case, "Try again").click()
        expect(open_case(console).get_by_role("img", name="image")).to_have_js_property("naturalWidth", 512)
    assert decisions == []
