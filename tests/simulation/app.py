"""Every way in which the simulation touches the app: its settings, its services, its API and its triggers."""

import importlib.util
import json
import logging
import random
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache, partial
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import parse_qsl

import jwt

from shared.api import dependencies, general, review, uploads
from shared.api.app import create_api
from shared.errors import Code, Refusal, Unavailable
from shared.formats import registry
from shared.records.index import PageRequest
from shared.settings import Settings
from shared.wiring import Services
from tests.simulation import shortcuts
from tests.simulation.asgi import Answer, call, without_threads
from tests.simulation.formats import FORMATS
from tests.simulation.model.state import HIDING_REPORTS

CONVERTER = "https://converter.invalid"
OUTAGE = Unavailable
_SECRET = "the secret that signs the simulation's tokens"
_YEAR_2100 = 4_102_444_800
# The services of the instances that are at work. During a race there are two, the rival last.
_running = []
# The checks read these, and documents, after every step. Two thirds of that time would go to FastAPI.
_POLLED_ROUTES = {
    "/limits": general.get_limits,
    "/reviews": partial(review.list_reviews, paging=PageRequest(100, None)),
    "/uploads": partial(uploads.list_uploads, paging=PageRequest(100, None)),
}


class _Settings(Settings):
    @classmethod
    def settings_customise_sources(cls, settings_cls, init_settings, **others):
        """Ignore the environment, so that a run is the same on every machine."""
        return (init_settings,)


@cache
def _settings(quota, words, **limits):
    return _Settings(
        AzureWebJobsStorage="UseDevelopmentStorage=true",
        auth_jwt_secret=_SECRET,
        public_base_url="https://airlock.invalid",
        content_safety_endpoint="https://safety.invalid",
        doc_convert_base_url=CONVERTER,
        quota_bytes=quota,
        hide_after_reports=HIDING_REPORTS,
        blocked_words=",".join(words),
        **limits,
    )


@cache
def _token(person):
    claims = {"spaces": person.spaces, "moderates": person.moderates, "roles": person.roles}
    # One token stands for all of a person's, so it is never older than an erasure.
    times = {"iat": _YEAR_2100, "exp": _YEAR_2100}
    return jwt.encode({"sub": person.id, "aud": "airlock", **times, **claims}, _SECRET)


@cache
def _api():
    return create_api(lambda: _running[-1])


@cache
def _triggers():
    """Return function_app.py's functions, by the name of their queue or else the type of their trigger."""
    # A copy of the module, since its functions can be listed only once.
    spec = importlib.util.find_spec("function_app")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.invocation = lambda context: nullcontext(_running[-1])
    return {
        getattr(each.get_trigger(), "queue_name", each.get_trigger().type): each.get_user_function()
        for each in module.app.get_functions()
    }


@contextmanager
def installed(memory, seed):
    """Run the app on one thread, with the tiny formats, and with no chance but what the seed gives."""
    _triggers()
    secrets = random.Random(f"secrets {seed}")
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(logging.disable, logging.NOTSET)
        stack.enter_context(memory.runner.installed())
        stack.enter_context(without_threads())
        stack.enter_context(patch.object(registry, "FORMATS", FORMATS))
        stack.enter_context(patch("secrets.token_bytes", lambda count=32: secrets.randbytes(count)))
        stack.enter_context(shortcuts.installed())
        random.seed(seed)
        logging.disable()
        yield


class Instance:
    def __init__(self, memory, quota, words, limits):
        gateways = memory.connect("centrifugo", "webhook", "content_safety", "transcription")
        self._services = Services(_settings(quota, words, **limits), gateways, memory.clock)
        self._callers, self._shown, self._as_json = {}, {}, {}

    def request(self, person, method, path, body=None):
        return self._run(call, _api(), method, f"/api{path}", person and _token(person), body)

    def poll(self, person, address):
        """Answer as `request` does for a GET of one page or one document, without FastAPI."""
        path, _, query = address.partition("?")
        if person not in self._callers:
            credentials = SimpleNamespace(credentials=_token(person))
            self._callers[person] = dependencies._optional_caller(self._services, credentials)
        if path.startswith("/documents/"):
            return self._run(self._document, self._callers[person], path.removeprefix("/documents/"))
        route = partial(_POLLED_ROUTES[path], self._services, self._callers[person], **dict(parse_qsl(query)))
        show, self._services.show = self._services.show, self._shown_once
        try:
            page = self._run(route)
        finally:
            self._services.show = show
        items = {"items": [self._as_json[id(each)] for each in page.items]} if path != "/limits" else {}
        return Answer(200, page.model_dump(mode="json", exclude={"items"}) | items)

    def _document(self, caller, key):
        try:
            return Answer(200, json.loads(self._services.imports.documents.get(caller, key).as_json()))
        except Refusal as refusal:
            assert refusal.code is Code.NOT_FOUND, refusal
            return Answer(404)

    def _shown_once(self, caller, upload):
        """Most uploads are the same as after the last step. An unfinished one may have more bytes."""
        presenter = self._services.uploads.presenter
        key = caller.id, upload.id, upload.etag, presenter._read_expiry()
        if upload.awaits_client or key not in self._shown:
            shown = self._shown[key] = presenter.to_caller(caller, upload)
            self._as_json[id(shown)] = shown.model_dump(mode="json")
        return self._shown[key]

    def handle_message(self, queue, body):
        self._run(_triggers()[queue], SimpleNamespace(get_body=lambda: body), None)

    def handle_blob_event(self, name):
        self._run(_triggers()["blobTrigger"], SimpleNamespace(blob_name=name), None)

    def sweep(self):
        self._run(_triggers()["timerTrigger"], None, None)

    def _run(self, function, *arguments):
        _running.append(self._services)
        try:
            return function(*arguments)
        finally:
            _running.pop()
