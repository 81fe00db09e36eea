"""The static console, built as the manual says and served from an origin that is not the forum's."""

import time
from typing import Annotated

import pytest
from fastapi import Body, FastAPI
from fastapi.responses import JSONResponse
from playwright.sync_api import expect

from devkit.serving import BackgroundServer
from tests.web.helpers import WEB, Network, run
from tests.web.moderating import button, decide, expect_message, refuse_token_once
from tests.web.screens import held_for_review, take_up


@pytest.fixture(scope="module")
def forum(dev, site):
    """A back end that renews the ticket "good" once."""
    app, next_tickets = FastAPI(), {"good": "renewable", "renewable": "last"}

    @app.post("/sign-in")
    def exchange(ticket: Annotated[str, Body()]):
        headers = {"Access-Control-Allow-Origin": site}
        if ticket not in next_tickets:
            return JSONResponse({}, 401, headers)
        token = dev.token("by-link", roles=["moderator"])
        return JSONResponse(
            {"url": dev.api_url, "token": token, "ticket": next_tickets[ticket]}, 200, headers
        )

    with BackgroundServer(app) as server:
        yield server


@pytest.fixture(scope="module")
def static_console(site, project, forum):
    options = ["--mode", "console", "--outDir", project / "dist" / "console"]
    run("vite", "build", *options, cwd=WEB / "app", VITE_AIRLOCK_SIGN_IN_URL=f"{forum.url}/sign-in")
    return f"{site}/pages/console/"


def paste(console, token):
    console.get_by_label("Token").fill(token)
    console.keyboard.press("Enter")


def test_a_pasted_token_signs_in_and_each_failure_names_its_cause(dev, static_console, open_page, colleague):
    upload, token = held_for_review(dev), dev.token("版主", roles=["moderator"], seconds=600)
    # The same server under another name is an origin that the API does not allow.
    console = open_page(static_console.replace("127.0.0.1", "localhost"))
    console.get_by_label("Airlock address").fill(dev.api_url)
    paste(console, token)
    expect(console.get_by_role("alert")).to_contain_text("is missing from AIRLOCK_WEB_ORIGINS")

    console.goto(static_console)
    console.get_by_label("Airlock address").fill(dev.api_url.removesuffix("api"))
    for wrong, complaint in {"hello": "not a token", dev.token(): "not a moderator"}.items():
        paste(console, wrong)
        expect(console.get_by_role("alert")).to_contain_text(complaint)
    paste(console, f" Bearer {token} ")
    expect(console.get_by_role("banner")).to_contain_text("版主")
    take_up(console, upload["name"]).get_by_label("Note").fill("Ask the owner")

    console.clock.set_system_time(time.time() + 660)
    expired = {"authorization": f"Bearer {dev.token(seconds=-60)}"}
    console.route("**/api/**", lambda route: route.continue_(headers=route.request.headers | expired))
    console.keyboard.press("Enter")
    decide(console, "r")
    expect(console.get_by_role("alert")).to_contain_text("Your token has expired.")
    expect(console.get_by_label("Connection")).to_have_count(0)

    console.unroute("**/api/**")
    paste(console, dev.token("版主", roles=["moderator"]))
    case = take_up(console, upload["name"])
    expect(case.get_by_label("Note")).to_have_value("Ask the owner")
    button(case, "Approve").click()
    expect_message(console, f"Approved {upload['name']}")
    assert colleague.read(upload)["status"] == "approved"


def test_a_link_names_no_address_and_its_token_is_renewed_until_the_forum_refuses(
    dev, static_console, site, forum, open_page
):
    uploads, console = [held_for_review(dev) for _ in range(2)], open_page(f"{static_console}#ticket=stale")
    expect(console.get_by_role("alert")).to_contain_text("This link has expired")

    network, decoy = Network(console), f"url={site}/decoy&api={site}/decoy&sign_in_url={site}/decoy"
    console.goto(f"{static_console}#ticket=good&{decoy}")
    expect(console.get_by_role("banner")).to_contain_text("by-link")
    assert console.url == static_console

    refuse_token_once(console, dev)
    button(take_up(console, uploads[0]["name"]), "Reject").click()
    expect_message(console, f"Rejected {uploads[0]['name']}")
    refuse_token_once(console, dev)
    button(take_up(console, uploads[1]["name"]), "Reject").click()
    expect(console.get_by_role("alert")).to_contain_text("Your forum has ended this sign-in.")

    tickets = [each.post_data for each in network.requests if each.url.startswith(forum.url)]
    assert tickets[:3] == ["good", "renewable", "last"]
    assert not any("/decoy" in each.url.partition("#")[0] for each in network.requests)
