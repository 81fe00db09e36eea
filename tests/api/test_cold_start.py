"""A new process builds only the routes that an upload needs, and the others on first use."""

import asyncio
import subprocess
import sys

import httpx
import pytest

from shared.api import general, uploads
from shared.api.app import PREFIX, create_api
from tests.support import CHECKOUT


def test_the_app_starts_without_its_other_routes_and_without_a_decoder():
    script = "import sys, function_app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=CHECKOUT, capture_output=True, text=True)
    modules = set(loaded.stdout.split())
    assert "shared.api.uploads" in modules, loaded.stderr
    assert not modules & {"shared.api.review", "shared.api.documents", "PIL", "numpy", "onnxruntime", "httpx"}


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/reviews", 401),
        ("GET", "/uploads/1/history", 401),
        ("PUT", "/usage", 405),
        ("GET", "/x", 404),
    ],
)
def test_any_route_answers_its_first_request_as_it_does_the_next(method, path, status):
    async def ask_twice():
        transport = httpx.ASGITransport(create_api(lambda: None))
        async with httpx.AsyncClient(transport=transport, base_url=f"http://app{PREFIX}") as client:
            return [(await client.request(method, path)).status_code for _ in range(2)]

    assert asyncio.run(ask_twice()) == [status, status]


def test_no_path_has_both_an_early_and_a_late_method():
    # The late one would get 405 until some other request had caused it to be built.
    early = [route for router in (uploads.router, general.router) for route in router.routes]
    for path, operations in create_api().openapi()["paths"].items():
        matching = [route for route in early if route.path_regex.match(path.removeprefix(PREFIX))]
        methods = {method.lower() for route in matching for method in route.methods}
        assert not matching or set(operations) <= methods, path
