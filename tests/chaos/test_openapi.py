"""Schemathesis sends every route what its description allows, and what it does not.

The caller has the importer, moderator and admin roles. No answer may be a 5xx, and each must have the
described type and shape.
"""

from itertools import cycle

import pytest
import schemathesis
from hypothesis import HealthCheck, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from shared.api.app import create_api
from tests.support.users import User, body, card, photo

CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
ROLES = ["importer", "moderator", "admin"]

# The coverage phase tries each rule's boundaries from both sides. Random input is valid, to get further.
config = schemathesis.Config.from_dict(
    {
        "generation": {"max-examples": 10, "deterministic": True},
        "phases": {"coverage": {"unexpected-methods": []}, "fuzzing": {"generation": {"mode": "positive"}}},
    }
)
schema = schemathesis.openapi.from_dict(create_api().openapi(), config=config)


@pytest.fixture(scope="module")
def app(start_shared_app):
    # Generated Markdown could link to any address, so nothing may fetch it. Rescans would only add time.
    return start_shared_app(disable=["import_link", "blob_arrived", "run_job"])


@pytest.fixture
def user(app):
    return User(app, roles=ROLES)


@pytest.fixture
def real_paths(user):
    """A generated id only ever finds a 404, so most are replaced by those of things that exist."""

    def uploads():
        unfinished = [user.create(10), user.send(photo())]
        judged = [user.upload(data) for data in (photo(), card(severity=4), card(severity=6))]
        yield from cycle([{}, *({"id": upload["id"]} for upload in (*unfinished, *judged))])

    def documents():
        body(user.put("/documents/post", {"markdown": "![](/static/a.png)", "visibility": "public"}))
        yield from cycle([{}, {"key": "post"}])

    each_upload = uploads()
    return {"uploads": each_upload, "preview": each_upload, "documents": documents()}


@schema.parametrize()
@settings(suppress_health_check=list(HealthCheck))
def test_no_request_gets_a_server_error_or_an_undescribed_answer(case, app, user, real_paths):
    is_valid = case.meta.generation.mode.is_positive
    real = real_paths.get(case.path.split("/")[2])
    if case.path_parameters and real and (found := next(real)):
        case.path_parameters = found
        if is_valid and case.path.endswith("/decision"):
            case.body["version"] = user.read(found)["version"]
    if is_valid and case.operation.label == "POST /api/uploads":
        # The description allows an empty or a huge file, whose refusal would hide the other fields.
        case.body["size"] = case.body["size"] % 1000 + 1

    case.call_and_validate(
        app.api_url.removesuffix("/api"),
        headers=user.headers,
        checks=CHECKS,
        allow_redirects=False,
        timeout=60,
    )
