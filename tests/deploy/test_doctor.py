"""`airlock doctor` against the real app, whole and with one part broken at a time."""

import re
import shutil
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from airlock_cli import cli
from airlock_cli.commands import options
from airlock_cli.doctor import examination, families
from airlock_cli.doctor.confinement import check_confinement
from airlock_cli.doctor.examination import Examination
from airlock_cli.doctor.findings import Failed, NotChecked
from airlock_cli.doctor.heavy_queue import check_heavy_queue
from airlock_cli.doctor.job_queue import check_job_queue
from airlock_cli.doctor.speech import check_speech
from airlock_client import Client
from devkit.serving import free_ports, local_url
from devkit.stack.azurite import allow_browsers
from devkit.stack.centrifugo import Centrifugo
from devkit.tokens import mint_token
from shared.formats import pdf, registry
from shared.formats.sandbox.messages import Confinement
from shared.formats.sandbox.pool import Sandbox
from shared.resources import Queue
from shared.uploads.transitions import SHORTEST_CHECK_INTERVAL
from tests.support.stack import POLLING_FUNCTIONS, airlock

pytestmark = pytest.mark.tables("memory")

ORIGIN = "https://forum.example"
AS_COPIED = " https://Forum.example:443/topics/7?page=2"
# The wait for a part that the test has broken, and so for one that will never answer.
HOPELESS_SECONDS = 0.3


class Report:
    def __init__(self, exit_code, output):
        self.exit_code, self.output = exit_code, output
        rows = re.findall(
            r"^(ok|FAILED|not checked) +(\S+(?: \S+)?)  +(.*(?:\n +Likely cause: .*)?)", output, re.M
        )
        self.passed, self.failed, self.unchecked = (
            {check: said for result, check, said in rows if result == wanted}
            for wanted in ("ok", "FAILED", "not checked")
        )

    def blames(self, check, cause):
        assert (self.exit_code, list(self.failed)) == (1, [check]), self.output
        assert cause in self.failed[check].partition("Likely cause:")[2], self.output


@pytest.fixture
def start(start_app, storage, monkeypatch):
    monkeypatch.setattr("devkit.host.blobs.SCAN_SECONDS", 0.1)
    allow_browsers(storage, [ORIGIN])
    return lambda **settings: start_app(**{"cors": [ORIGIN]} | settings)


@pytest.fixture
def doctor(monkeypatch):
    # A broken part stays broken here, so the client's back-off would only cost time.
    monkeypatch.setattr(options, "ATTEMPTS", 1)

    def run(app, *, token=None, origin=AS_COPIED, wait=60, with_video=False):
        arguments = ["--url", app.api_url, "--token", token or app.token(), "--wait", str(wait)]
        arguments += ["--origin", origin] if origin else []
        with monkeypatch.context() as patch:
            if not with_video:
                # It takes longer than all the other checks together, and has tests of its own.
                patch.setattr(examination, "check_heavy_queue", leave_out)
            patch.setattr(examination, "check_families", lambda *_: "They have tests of their own.")
            result = CliRunner().invoke(cli.app, ["doctor", *arguments], catch_exceptions=False)
        assert "sig=" not in result.output
        return Report(result.exit_code, result.output)

    return run


def leave_out(*_):
    raise NotChecked("The test leaves it out.")


def quota_used(app):
    with Client(app.api_url, app.token()) as api:
        return api.limits()["quota"]["used"]


def test_it_passes_on_the_local_stack_with_no_option(stack):
    done = airlock("doctor", "--data", stack.data)
    report = Report(done.returncode, done.stdout)
    # What it says of this depends on the kernel.
    assert "seccomp" in (said := (report.passed | report.unchecked).pop("Confinement")) or "Landlock" in said
    others = len(report.passed.keys() - {"Confinement"}), report.unchecked.keys() - {"Confinement"}
    assert (report.exit_code, report.failed, others) == (0, {}, (17, set())), done


def test_it_says_what_it_could_not_check_and_leaves_nothing_behind(start, doctor):
    app = start(CENTRIFUGO_API_URL=None)
    report = doctor(app, origin=None, with_video=True)
    assert (report.exit_code, report.failed) == (0, {})
    assert list(report.unchecked) == [
        "API CORS",
        "Realtime",
        "Storage CORS",
        "Picture text",
        "Push",
        "Confinement",
    ]
    assert quota_used(app) == 0


def test_it_notices_a_speech_service_that_is_missing_or_refuses_the_app_or_the_sound(start, emulator):
    def check(app, seconds):
        with Client(app.api_url, app.token()) as api:
            return check_speech(api, seconds)

    with pytest.raises(NotChecked, match="no transcriber"):
        check(start(SPEECH_ENDPOINT=None), 60)
    emulator.fail(400, times=1)
    with pytest.raises(Failed, match="was refused"):
        check(start(), 60)
    with pytest.raises(Failed, match="still waiting") as refused:
        check(start(SPEECH_KEY="another key"), 2)
    assert "speech.failed" in refused.value.likely_cause


def test_it_names_the_family_whose_library_is_missing(start, monkeypatch, tmp_path):
    for name in ("minutes.pdf", "minutes.html"):
        shutil.copy(families.SAMPLES / name, tmp_path)
    monkeypatch.setattr(families, "SAMPLES", tmp_path)
    without_library = replace(pdf.FORMAT, extractor="a_missing_wheel:extract", is_rare=True)
    monkeypatch.setattr(registry, "FORMATS", [without_library, *registry.FORMATS])
    app = start()
    with Client(app.api_url, app.token()) as api, pytest.raises(Failed) as failure:
        families.check_families(api, 60)

    assert str(failure.value).startswith("PDF") and "HTML" not in str(failure.value)
    assert "wheel" in failure.value.likely_cause and quota_used(app) == 0


def test_it_names_the_mechanism_that_the_kernel_lacks(start, monkeypatch):
    monkeypatch.setattr(Sandbox, "confinement", lambda _: Confinement.SECCOMP)
    app = start()
    with (
        Client(app.api_url, app.token(roles=["admin"])) as api,
        pytest.raises(NotChecked, match="lacks Landlock,"),
    ):
        check_confinement(api)


def test_it_says_why_pictures_are_not_read(start, doctor, tmp_path):
    report = doctor(start(READ_PICTURE_TEXT="true", PICTURE_TEXT_MODELS=tmp_path))
    report.blames("Picture text", "PICTURE_TEXT_MODELS")
    assert "could not be loaded" in report.failed["Picture text"]


def test_it_cleans_up_when_interrupted(start):
    def interrupt(finding):
        if finding.check == "Upload":
            raise KeyboardInterrupt

    app = start()
    with Client(app.api_url, app.token()) as api, pytest.raises(KeyboardInterrupt):
        Examination(api, None, 60).run(interrupt)
    assert quota_used(app) == 0


def test_a_stopped_host_and_an_address_that_is_not_airlock(start, doctor, emulator):
    app = start()
    app.stop()
    report = doctor(app)
    report.blames("Health", "not running")
    assert report.passed == {}

    app.api_url = emulator.url
    doctor(app).blames("Health", "--url is wrong")


def test_a_missing_setting(start, doctor):
    report = doctor(start(PUBLIC_BASE_URL=None))
    report.blames("Health", "setting")
    assert "PUBLIC_BASE_URL" in report.failed["Health"]


def test_a_token_signed_with_another_secret(start, doctor):
    token = mint_token({"AUTH_JWT_SECRET": "another secret, long enough for HS256"}, "sample-user")
    doctor(start(), token=token).blames("Token", "AUTH_")


def test_stopped_storage(start, doctor, storage):
    (closed,) = free_ports(1)
    app = start(AzureWebJobsStorage=re.sub(r":\d+/", f":{closed}/", storage), disable=POLLING_FUNCTIONS)
    doctor(app).blames("Storage", "cannot use its storage account")


@pytest.mark.usefixtures("centrifugo")
def test_an_origin_that_nothing_allows(start, doctor, tmp_path):
    with Centrifugo(tmp_path, origins=[ORIGIN]) as strict:
        report = doctor(start(**strict.settings), origin="https://other.example")
    assert list(report.failed) == ["API CORS", "Realtime", "Storage CORS"]
    assert "Verdict" in report.passed


def test_a_stopped_blob_trigger(start, doctor, monkeypatch):
    # However long the wait may be, it must end before the sweep submits the upload.
    assert SHORTEST_CHECK_INTERVAL.total_seconds() > examination.SECONDS_BEFORE_THE_SWEEP
    monkeypatch.setattr(examination, "SECONDS_BEFORE_THE_SWEEP", HOPELESS_SECONDS)
    report = doctor(start(disable=["blob_arrived"]))
    assert "Event Grid subscription" in report.failed["Blob trigger"]
    assert "Verdict" not in report.unchecked


def test_a_stopped_heavy_queue(start):
    app = start(disable=["moderate_heavy"])
    with Client(app.api_url, app.token()) as api, pytest.raises(Failed) as failure:
        check_heavy_queue(api, HOPELESS_SECONDS)
    assert "moderate_heavy" in failure.value.likely_cause
    assert quota_used(app) == 0


def test_an_account_of_an_earlier_release_that_lacks_the_job_queue(start, backstage):
    app = start(disable=["run_job"])
    backstage.queue(Queue.JOBS).delete_queue()
    with Client(app.api_url, app.token(roles=["admin"])) as api, pytest.raises(Failed) as failure:
        check_job_queue(api, HOPELESS_SECONDS)
    assert "azd provision" in failure.value.likely_cause


def test_content_safety_refusing_the_app(start, doctor, emulator):
    app = start()
    assert doctor(app).exit_code == 0, "This verdict must not be remembered for the next run"
    emulator.fail(401)
    assert "Content Safety is down or refuses" in doctor(app, wait=1).failed["Verdict"]
    assert quota_used(app) == 0


def test_a_stopped_centrifugo(start, doctor, private_centrifugo):
    app = start(**private_centrifugo.settings)
    private_centrifugo.stop()
    doctor(app).blames("Realtime", "Centrifugo is not running")


def test_a_wrong_centrifugo_token_secret(start, doctor):
    app = start(CENTRIFUGO_TOKEN_SECRET="another secret, long enough for HS256")
    doctor(app).blames("Realtime", "CENTRIFUGO_TOKEN_SECRET")


def test_a_wrong_centrifugo_api_key(start, doctor, monkeypatch):
    monkeypatch.setattr(examination, "PUSH_SECONDS", HOPELESS_SECONDS)
    doctor(start(CENTRIFUGO_API_KEY="another key")).blames("Push", "CENTRIFUGO_API_KEY")


def test_an_origin_that_is_no_address():
    done = airlock("doctor", "--url", local_url(*free_ports(1)), "--token", "x", "--origin", "forum.example")
    assert (done.returncode, done.stdout) == (1, "")
    assert "--origin must be an address" in done.stderr
