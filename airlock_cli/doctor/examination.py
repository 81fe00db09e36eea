"""Follows one small picture from upload to download, and names the likely cause where it stops."""

import secrets
import time
from collections.abc import Callable
from functools import cache, partial

import httpx

from airlock_cli.doctor import job_queue, malware
from airlock_cli.doctor.confinement import check_confinement
from airlock_cli.doctor.families import check_families
from airlock_cli.doctor.findings import Failed, Finding, NotChecked, Result
from airlock_cli.doctor.heavy_queue import check_heavy_queue
from airlock_cli.doctor.picture_text import check_picture_text
from airlock_cli.doctor.push import Listener
from airlock_cli.doctor.speech import check_speech
from airlock_client import UNFINISHED, AirlockError, ApiError, Client, Upload
from airlock_client.errors import UNEXPECTED_RESPONSE
from airlock_client.models import Target
from devkit.cards import sample_photo

# An event is sent straight after the write that causes it.
PUSH_SECONDS = 15
# Allows for a cold start.
REQUEST_SECONDS = 60
# The sweep looks for a blob a minute after the upload was created, and would pass for the Blob trigger.
SECONDS_BEFORE_THE_SWEEP = 55

STORAGE_CAUSE = (
    "The app cannot use its storage account: it is down, lacks the containers, queues and tables, "
    "or the app's identity has no role on it. New roles can take ten minutes to hold."
)
SIGNED_URL_CAUSE = (
    "The storage account is closed to this network, or the app's identity, which signs the URL, "
    "lacks the role Storage Blob Data Owner."
)
ORIGIN_CAUSE = "That origin is not in AIRLOCK_WEB_ORIGINS or, locally, in `airlock dev --allow-origin`."


class Examination:
    """Each check returns what it saw, or raises Failed or NotChecked."""

    # The check "Storage" sets these, and every check that reads them needs it.
    _upload: Upload
    _target: Target

    def __init__(self, client: Client, origin: str | None, wait_seconds: float) -> None:
        self._client = client
        self._origin = origin
        self._wait_seconds = wait_seconds
        # A picture that the app has seen before would get a remembered verdict, and hide an outage.
        self._picture = sample_photo(secrets.randbits(32), (320, 240))
        self._listener: Listener | None = None
        self._results: dict[str, Result] = {}

    def run(self, report: Callable[[Finding], None]) -> None:
        """Reports every check as it ends, and deletes the upload even when interrupted."""
        checks: list[tuple[str, Callable[[], str], list[str]]] = [
            ("Health", self._health, []),
            ("API CORS", self._api_cors, ["Health"]),
            ("Token", self._token, ["Health"]),
            ("Realtime", self._realtime, ["Token"]),
            ("Storage", self._storage, ["Token"]),
            ("Storage CORS", self._storage_cors, ["Storage"]),
            ("Upload", self._send_bytes, ["Storage"]),
            ("Blob trigger", self._blob_trigger, ["Upload"]),
            ("Verdict", self._verdict, ["Upload"]),
            ("Picture text", lambda: check_picture_text(self._upload), ["Verdict"]),
            ("Download", self._download, ["Verdict"]),
            ("Push", self._push, ["Realtime", "Upload"]),
            ("Confinement", partial(check_confinement, self._client), ["Verdict"]),
            ("Formats", partial(check_families, self._client, self._wait_seconds), ["Verdict"]),
            ("Heavy queue", partial(check_heavy_queue, self._client, self._wait_seconds), ["Verdict"]),
            ("Speech", partial(check_speech, self._client, self._wait_seconds), ["Heavy queue"]),
        ]
        try:
            for name, check, needs in checks:
                report(self._make(name, check, needs))
            if self._results["Upload"] is Result.OK and malware.is_scanned_for(self._client):
                scan = partial(malware.check_scanner, self._client, self._wait_seconds)
                report(self._make("Malware", scan, []))
            if self._results["Storage"] is Result.OK and job_queue.is_admin(self._client):
                run_job = partial(job_queue.check_job_queue, self._client, self._wait_seconds)
                report(self._make("Job queue", run_job, []))
        finally:
            report(self._make("Clean-up", self._clean_up, ["Storage"]))
            if self._listener:
                self._listener.close()

    def _make(self, name: str, check: Callable[[], str], needs: list[str]) -> Finding:
        try:
            if unmet := [need for need in needs if self._results.get(need) != Result.OK]:
                raise NotChecked(f"It needs {' and '.join(unmet)}.")
            finding = Finding(name, Result.OK, check())
        except NotChecked as reason:
            finding = Finding(name, Result.NOT_CHECKED, str(reason))
        except Failed as failure:
            finding = Finding(name, Result.FAILED, str(failure), failure.likely_cause)
        except AirlockError as error:
            finding = Finding(name, Result.FAILED, str(error), _likely_cause(error))
        self._results[name] = finding.result
        return finding

    def _health(self) -> str:
        url = f"{self._client.api_url}/health"
        response = _request("GET", url, "The app is not running, or --url is wrong.")
        if response.is_success and "json" in response.headers.get("content-type", ""):
            return f"{self._client.api_url} answers."
        if (error := ApiError.from_response(response)).code != UNEXPECTED_RESPONSE:
            raise Failed(error, "A setting is missing or wrong, or a Key Vault reference did not resolve.")
        raise Failed(
            f"{url} answered {response.status_code}, and not as Airlock would.",
            "--url is wrong, no code is deployed, or the code failed to load: see the app's exceptions.",
        )

    def _api_cors(self) -> str:
        return self._preflight("The API", "POST", f"{self._client.api_url}/uploads", ["authorization"])

    def _token(self) -> str:
        # No upload has this id, and the app knows that without storage, so only the token is tried.
        try:
            self._client.get_upload("doctor")
        except ApiError as error:
            if error.code == "unauthorized":
                raise Failed(
                    error,
                    "It has expired, or its key, audience or issuer differs from the app's AUTH_ settings. "
                    "Or the app cannot read its secret from Key Vault.",
                ) from None
            if error.code != "not_found":
                raise Failed(error, "The app cannot fetch the keys at AUTH_JWKS_URL.") from None
        return "The app accepts it."

    def _realtime(self) -> str:
        try:
            grant = self._client.realtime_token()
        except ApiError as error:
            if error.status == httpx.codes.SERVICE_UNAVAILABLE:
                raise NotChecked("The app has no Centrifugo, so clients poll.") from None
            raise
        self._listener = Listener(grant["url"], grant["token"], self._origin)
        return f"Connected to {grant['url']}."

    def _storage(self) -> str:
        created = self._client.create_upload("airlock-doctor.jpg", len(self._picture), visibility="private")
        self._upload, self._target = created, created["target"]
        return f"The app recorded upload {self._upload['id']}."

    def _storage_cors(self) -> str:
        return self._preflight("Storage", "PUT", self._target["url"], list(self._target["headers"]))

    def _send_bytes(self) -> str:
        target = self._target
        response = _request("PUT", target["url"], SIGNED_URL_CAUSE, target["headers"], self._picture)
        _require_success(response)
        return f"Storage took {len(self._picture):,} bytes."

    def _blob_trigger(self) -> str:
        started, seconds = time.monotonic(), min(self._wait_seconds, SECONDS_BEFORE_THE_SWEEP)
        while self._upload["status"] in UNFINISHED:
            if time.monotonic() - started > seconds:
                raise Failed(
                    f"Nothing noticed the blob in {seconds:g} s.",
                    "An app that has just started can miss an event, so try once more. Otherwise the Event "
                    "Grid subscription is missing or has an old key: run `azd hooks run postdeploy`. "
                    "Or the function blob_arrived is disabled.",
                )
            time.sleep(0.1)
            self._upload = self._client.get_upload(self._upload["id"])
        return f"It noticed the blob in {time.monotonic() - started:.1f} s."

    def _verdict(self) -> str:
        started = time.monotonic()
        if self._upload["status"] in UNFINISHED:
            self._upload = self._client.complete(self._upload, wait=0)
        self._upload = upload = self._client.wait_for_outcome(self._upload, self._wait_seconds)
        if upload["status"] == "processing":
            raise Failed(
                f"The picture is still waiting after {self._wait_seconds:g} s.",
                "Content Safety is down or refuses the app, or another check does: look in the log for "
                "content_safety.failed, moderations.failed or clamd.failed. "
                "If there is none, the function moderate is disabled or behind.",
            )
        if upload["error"]:
            raise Failed(upload["error"]["message"], f"Search the app's log for {upload['id']}.")
        return f"{upload['status'].capitalize()} after {time.monotonic() - started:.1f} s more."

    def _download(self) -> str:
        if not self._upload["file"]:
            raise NotChecked("The app's thresholds did not approve a harmless picture.")
        response = _request("GET", self._upload["file"]["url"], SIGNED_URL_CAUSE)
        _require_success(response)
        return f"Storage served {len(response.content):,} bytes."

    def _push(self) -> str:
        upload, seconds = self._upload, min(self._wait_seconds, PUSH_SECONDS)
        if self._listener and self._listener.hears(upload["id"], upload["version"], seconds):
            return f"Centrifugo announced the upload as {upload['status']}."
        raise Failed(
            "Centrifugo announced nothing about the upload's last change.",
            "The app cannot publish: CENTRIFUGO_API_URL or CENTRIFUGO_API_KEY is wrong. "
            "Or Centrifugo has several replicas and no Redis.",
        )

    def _clean_up(self) -> str:
        try:
            self._client.delete_upload(self._upload["id"])
        except AirlockError as error:
            raise Failed(f"Upload {self._upload['id']} remains: {error}", _likely_cause(error)) from None
        return "Deleted the upload."

    def _preflight(self, subject: str, method: str, url: str, headers: list[str]) -> str:
        if not self._origin:
            raise NotChecked("Name your front end with --origin.")
        question = {
            "Origin": self._origin,
            "Access-Control-Request-Method": method,
            "Access-Control-Request-Headers": ",".join(sorted({"content-type", *map(str.lower, headers)})),
        }
        response = _request("OPTIONS", url, f"{subject} is down, or closed to this network.", question)
        if not response.is_success or response.headers.get("access-control-allow-origin") not in (
            self._origin,
            "*",
        ):
            raise Failed(f"{subject} turns away pages from {self._origin}.", ORIGIN_CAUSE)
        return f"Pages from {self._origin} are allowed."


@cache
def _http() -> httpx.Client:
    """Return one client for all requests, since making one reads every trusted certificate."""
    return httpx.Client(timeout=REQUEST_SECONDS, limits=httpx.Limits(max_keepalive_connections=0))


def _request(
    method: str, url: str, cause: str, headers: dict[str, str] | None = None, content: bytes | None = None
) -> httpx.Response:
    """One attempt, with no token. `cause` is why no answer might come."""
    try:
        return _http().request(method, url, headers=headers, content=content)
    except httpx.TransportError as error:
        raise Failed(
            f"Cannot reach {httpx.URL(url).netloc.decode()} ({type(error).__name__}).", cause
        ) from None


def _require_success(response: httpx.Response) -> None:
    if not response.is_success:
        code = response.headers.get("x-ms-error-code", response.reason_phrase)
        raise Failed(f"Storage answered {response.status_code} ({code}).", SIGNED_URL_CAUSE)


def _likely_cause(error: AirlockError) -> str:
    """Of a failed call to an API whose health and token have been checked."""
    if not isinstance(error, ApiError):
        return "The app has stopped."
    if error.status >= httpx.codes.INTERNAL_SERVER_ERROR:
        return STORAGE_CAUSE
    return "The token has expired, or its user is at a limit. Try a new one, for another user."
