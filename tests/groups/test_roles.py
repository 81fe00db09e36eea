"""Every role against every route, status and visibility, as the tables in the manual have them."""

import re
from itertools import product

import pytest

from tests.support import CHECKOUT
from tests.support.users import Caller, User, body, unique

pytestmark = pytest.mark.tables("memory")

STATUSES = ("pending", "processing", "approved", "review", "rejected", "failed", "deleted")
VISIBILITIES = ("private", "space", "public")
# A decision names a version that never was, so that it is refused for nothing but that.
BODIES = {
    "reports": {"reason": "Spam"},
    "appeal": {"message": "Please"},
    "decision": {"verdict": "reject", "version": 0},
    "erasures": {"owner": "nobody"},
    "words": {"words": []},
    "text-checks": {"text": "Hello"},
    "suspension": {"reason": "spam"},
    "hold": {"note": "Case 12"},
    "rescans": {"dry_run": True},
    "takedowns": {"owner": "nobody", "reason": "spam"},
}


def table(heading):
    """Return the headings of the manual's table, and its other cells by request."""
    section = (
        (CHECKOUT / "docs/reference/permissions.md").read_text().split(f"## {heading}")[1].split("##")[0]
    )
    headings, *rows = [
        [cell.replace("`", "").strip() for cell in line.split("|")[1:-1]]
        for line in section.splitlines()
        if line.startswith("| ")
    ]
    return headings[1:], {request: cells for requests, *cells in rows for request in requests.split(", ")}


CALLERS, _CELLS = table("Requests about one upload")
ABOUT_AN_UPLOAD = {request: dict(zip(CALLERS, cells, strict=True)) for request, cells in _CELLS.items()}
OTHERS = {
    request: {name: "yes" if name in allowed.split(", ") else "no" for name in CALLERS}
    for request, [allowed] in table("Other requests")[1].items()
}


@pytest.fixture(scope="module")
def app(start_shared_app):
    return start_shared_app(
        disable=["blob_arrived", "moderate"], CENTRIFUGO_API_URL=None, HIDE_AFTER_REPORTS=0
    )


@pytest.fixture
def callers(app, space):
    return {
        "Owner": User(app, spaces=[space]),
        "Member": User(app, spaces=[space]),
        "Other user": User(app, spaces=["another"]),
        "Space's moderator": User(app, moderates=[space]),
        **{role: User(app, roles=[role]) for role in ("moderator", "admin", "service")},
    }


def upload_with(owner, status, picture, **place):
    if status == "pending":
        return owner.create(10, **place)
    if status == "processing":
        return owner.complete(owner.send(picture(), **place))
    content = picture({"review": 4, "rejected": 6}.get(status, 0))
    upload = owner.upload(content, **place, **({"md5": "0" * 32} if status == "failed" else {}))
    if status == "deleted":
        body(owner.delete(f"/uploads/{upload['id']}"), 204)
    return upload


def holds(cell, name, status, visibility):
    belongs = name in ("Member", "Space's moderator")
    shown = status == "approved" and (visibility == "public" or (visibility == "space" and belongs))
    facts = {"always": True, "never": False, "approved": status == "approved", "shown": shown}
    return any((facts | {"in the space": visibility == "space"})[each] for each in cell.split(", or "))


def send(caller, request, **names):
    method, path, *in_space = request.format(**names).split()
    content = BODIES.get(
        path.partition("?")[0].rpartition("/")[2], {} if method in ("PUT", "PATCH") else None
    )
    content = (
        None if method in ("GET", "DELETE") else content | {"space": in_space[-1]} if in_space else content
    )
    return caller.request(method, path, json=content)


@pytest.mark.parametrize(("status", "visibility"), list(product(STATUSES, VISIBILITIES)))
def test_requests_about_one_upload(app, callers, space, picture, status, visibility):
    upload = upload_with(callers["Owner"], status, picture, space=space, visibility=visibility)
    assert callers["Owner"].read(upload)["status"] == status
    reads = {
        name: holds(cell, name, status, visibility)
        for name, cell in ABOUT_AN_UPLOAD["GET /uploads/{id}"].items()
    }
    cells = [(request, name, row[name]) for request, row in ABOUT_AN_UPLOAD.items() for name in row]
    # What can change the upload's status comes last, and the table has its own order for the rest.
    cells.sort(key=lambda cell: cell[2] == "always" and not cell[0].startswith("GET"))

    wrong = []
    for request, name, cell in cells:
        if holds(cell, name, status, visibility):
            expected = {200, 201, 204, 302} | ({409} if cell in ("always", "in the space") else set())
        elif not reads[name]:
            # A route for one role refuses the others before it looks for the upload.
            expected = {403, 404} if request.endswith(("history", "decision", "retry")) else {404}
        else:
            expected = {403} if cell in ("never", "in the space") else {404 if "preview" in request else 409}
        if (answer := send(callers[name], request, id=upload["id"]).status_code) not in expected:
            wrong.append(f"{name}: {request} gave {answer}")
    assert wrong == []
    assert {send(Caller(app), each, id=upload["id"]).status_code for each in ABOUT_AN_UPLOAD} <= {401, 404}


def test_the_other_requests(callers, space):
    names = {"SPACE": space, "OWNER": callers["Owner"].sub, "ANOTHER": unique("space")}
    found = {
        request: {
            name: {2: "yes", 4: "no"}[answer.status_code // 100]
            for name, caller in callers.items()
            if (
                answer := send(caller, re.sub("SPACE|OWNER|ANOTHER", lambda word: names[word[0]], request))
            ).is_success
            or answer.status_code == 403
        }
        for request in OTHERS
    }
    assert found == OTHERS
    assert (len(ABOUT_AN_UPLOAD), len(OTHERS)) == (14, 31)
