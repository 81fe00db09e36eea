"""The Usage page, and what members and moderators are told when the budget runs out."""

from playwright.sync_api import expect
from typer.testing import CliRunner

from airlock_cli import cli
from tests.support.users import User
from tests.web.group import PHONE, running_group
from tests.web.helpers import card, photo
from tests.web.moderating import button
from tests.web.screens import HTML, row, send

# Each is something that a spreadsheet would run, convert or split.
OWNERS = ["=1+1", "mar1", "TRUE", '王,"小";明', HTML]


def test_an_admin_sees_the_plots_and_gets_the_command_s_csv_and_all_are_told_of_the_budget(
    start_app, storage, open_page
):
    with running_group(start_app, storage, open_page, DAILY_BUDGET=8, PRICES="image=1,text=1") as group:
        app, admin = group.app, User(group.app, roles=["admin"])
        for owner in OWNERS:
            admin.upload(owner.encode(), "note.txt", owner=owner, space="hiking")
        for file in (card(4), card(6), photo()):
            last = admin.upload(file["buffer"], file["name"], space="book-club")
        group.moderator.decide(last, "reject", reason="copyright")
        app.sweep()

        page = group.window("moderator", "review", **PHONE)
        expect(page.get_by_role("alert")).to_contain_text("four fifths of today’s budget for checks are used")
        button(page, "Usage").tap()

        def section(name):
            return page.get_by_role("region", name=name)

        def cells(name):
            return section(name).get_by_role("row")

        expect(section("Uploads")).to_contain_text("8 files")
        expect(section("Cost of checks").get_by_role("img", name="The highest is $8.00")).to_be_visible()
        expect(section("Share that waited")).to_contain_text("12.5% of the uploads")
        expect(cells("by reason")).to_have_text(["ReasonFiles", "Copyright1", "Violence1"])
        expect(cells("Groups that store")).to_have_count(3)
        expect(button(section("Users who store"), HTML)).to_be_visible()
        page.get_by_label("Days").select_option(label="The last 90 days")
        expect(page.get_by_text("Each bar is 7 UTC days")).to_be_visible()
        section("Verdicts").get_by_text("Show the numbers").tap()
        expect(cells("Verdicts")).to_have_count(14)
        expect(cells("Verdicts").last.get_by_role("cell")).to_have_text(["6", "1", "2"])
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        first = page.get_by_label("From").input_value()
        address = ["--url", app.api_url, "--token", app.token("operator", roles=["admin"])]
        for scope, options in ((page, ["--from", first]), (section("Users who store"), ["--top", "owner"])):
            with page.expect_download() as started:
                button(scope, "Download CSV").first.tap()
            printed = CliRunner().invoke(cli.app, ["usage", "--csv", *options, *address]).stdout_bytes
            assert started.value.path().read_bytes() == printed
        assert b'"\'=1+1"' in printed
        page.get_by_label("From").fill("1999-01-01")
        expect(page.get_by_text("Choose days from the last ten years")).to_be_visible()

        page.goto(f"{group.web_url}/?user=member-a#files")
        waiting = row(page, send(page, photo()))
        expect(waiting).to_contain_text(
            "Waiting for a limit Your limit for checks, or the site’s, is used up"
        )
