"""Downloads from real loopback servers. 127.0.0.1 plays the public internet only where a test says so."""

import gzip
import socket
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

import pytest

from shared.gateways.origin import PUBLIC_ONLY, DownloadError, Origins
from shared.imports.download import Downloader
from shared.timing import Clock
from tests.imports.origin import Origin, hang_up, redirect, reply, trickle

LIMIT = 100_000
LOOPBACK_IS_PUBLIC = replace(PUBLIC_ONLY, allowed_networks=("127.0.0.1/32",))


class Client:
    def __init__(self, origin, seconds=20, **guard):
        self.origin = origin
        self.turns = 0
        self.downloader = Downloader(Origins(LIMIT, **guard), self.turn, seconds, Clock())

    @contextmanager
    def turn(self):
        self.turns += 1
        yield

    def trusted(self, path="/static/a"):
        return self.downloader.download(self.origin.url + path, f"{self.origin.url}/static/").data

    def public(self, url):
        return self.downloader.download(url, None).data


def answering(*addresses):
    """A resolver that gives each address in turn, and the last for ever."""
    answers = list(addresses)

    def resolve(host, port, *_):
        address = answers.pop(0) if len(answers) > 1 else answers[0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port))]

    return resolve


@pytest.mark.parametrize(
    "answer",
    [
        reply(b"file", Content_Length=4, Content_Type="image/png"),
        reply(b"file"),
        reply(gzip.compress(b"fi") + gzip.compress(b"le"), Content_Encoding="GZIP"),
        reply(b"file", Content_Encoding="none"),
        reply(b"4\r\nfile\r\n0\r\n\r\n", Transfer_Encoding="chunked"),
    ],
)
def test_the_bytes_are_the_same_however_they_are_sent(origin, answer):
    origin.serve("/static/a", answer)

    assert Client(origin).trusted() == b"file"


def test_a_failure_is_retried_after_300_ms_1_s_and_3_s(origin):
    origin.serve("/static/a", reply(status=503))

    with pytest.raises(DownloadError, match=r"503 Service Unavailable\. It was tried 4 times"):
        Client(origin).trusted()

    gaps = [later - earlier for earlier, later in pairwise(origin.times())]
    assert all(gap >= least for gap, least in zip(gaps, (0.3, 1, 3), strict=True))


@pytest.mark.parametrize(
    "failure",
    [reply(status=408), reply(status=429), reply(status=500), hang_up, reply(b"half", Content_Length=8)],
)
def test_what_may_pass_is_retried_and_each_try_takes_a_turn(origin, no_delays, failure):
    origin.serve("/static/a", failure, failure, failure, b"file")
    client = Client(origin)

    assert client.trusted() == b"file"
    assert client.turns == len(origin.asked) == 4


def test_a_server_that_is_down_is_named_as_the_cause(no_delays):
    with Origin() as origin:
        client = Client(origin)

    with pytest.raises(DownloadError, match="cannot be reached"):
        client.trusted()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (reply(status=404), "404 Not Found"),
        (reply(status=403), "403 Forbidden"),
        (reply(b"part", status=206), "206 Partial Content"),
        (reply(status=302), "302 Found"),
        (redirect("http://["), "malformed"),
        (redirect("ftp://127.0.0.1/a"), "refused"),
        (reply(Content_Length=LIMIT + 1), "over the limit of 100,000 bytes"),
        (reply(bytes(LIMIT + 1)), "over the limit"),
        (reply(gzip.compress(bytes(LIMIT + 1)), Content_Encoding="gzip"), "over the limit"),
        (reply(gzip.compress(b"file")[:-6], Content_Encoding="gzip"), "damaged"),
        (reply(b"file", Content_Encoding="br"), "not asked for"),
    ],
)
def test_what_will_not_pass_fails_at_once_with_its_cause(origin, answer, cause):
    origin.serve("/static/a", answer)

    with pytest.raises(DownloadError, match=cause):
        Client(origin).trusted()
    assert len(origin.asked) == 1


def test_a_gzip_bomb_is_not_inflated(origin):
    origin.serve("/static/a", reply(gzip.compress(bytes(50_000_000)), Content_Encoding="gzip"))
    client = Client(origin)

    tracemalloc.start()
    with pytest.raises(DownloadError, match="over the limit"):
        client.trusted()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 10_000_000


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nSlow-Header: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_reply_that_never_ends_meets_the_deadline(origin, start):
    origin.serve("/static/a", trickle(start))

    with pytest.raises(DownloadError, match=r"did not end within 0\.3 s"):
        Client(origin, seconds=0.3).trusted()


def test_five_redirects_are_followed_and_each_takes_a_turn(origin):
    for hop in range(6):
        origin.serve(f"/static/{hop}", redirect(f"{hop + 1}#fragment"))
    origin.serve("/static/6", b"file")
    client = Client(origin)

    assert client.trusted("/static/1") == b"file"
    assert client.turns == 6
    with pytest.raises(DownloadError, match="more than 5 times"):
        client.trusted("/static/0")


def test_a_redirect_to_raw_utf_8_is_followed(origin):
    origin.serve("/static/a", redirect("猫 1.png".encode().decode("latin-1")))
    origin.serve("/static/%E7%8C%AB%201.png", b"file")

    assert Client(origin).trusted() == b"file"


@pytest.mark.parametrize("location", ["/secret", "/static/..%2fsecret", "{other}/static/a"])
def test_a_redirect_out_of_the_trusted_folder_to_a_private_address_is_refused(origin, location):
    with Origin() as other:
        origin.serve("/static/a", redirect(location.format(other=other.url)))

        with pytest.raises(DownloadError, match="refused"):
            Client(origin).trusted()

    assert origin.paths() + other.paths() == ["/static/a"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_private_address_is_never_connected_to(origin, host):
    with pytest.raises(DownloadError, match="refused") as refusal:
        Client(origin).public(f"http://{host}:{origin.server_port}/static/a")

    assert origin.asked == []
    assert "127." not in str(refusal.value)


@pytest.mark.parametrize(
    ("address", "permitted"),
    [
        ("93.184.215.14", True),
        ("2606:4700::1", True),
        ("168.63.129.16", False),
        ("::ffff:168.63.129.16", False),
        ("169.254.169.254", False),
        ("10.0.0.1", False),
        ("100.64.0.1", False),
        ("fd00::1", False),
    ],
)
def test_which_addresses_count_as_public(address, permitted):
    assert PUBLIC_ONLY.permits_address(address) is permitted


def test_the_address_that_was_checked_is_the_one_connected_to(origin):
    origin.serve("/a", b"file")
    client = Client(origin, policy=LOOPBACK_IS_PUBLIC, resolver=answering("127.0.0.1", "127.0.0.2"))

    assert client.public(f"http://pictures.test:{origin.server_port}/a") == b"file"
    assert origin.asked[0].host == f"pictures.test:{origin.server_port}"


def test_a_name_is_checked_again_at_each_redirect(origin):
    origin.serve("/a", redirect("/b"))
    client = Client(origin, policy=LOOPBACK_IS_PUBLIC, resolver=answering("127.0.0.1", "127.0.0.2"))

    with pytest.raises(DownloadError, match="refused"):
        client.public(f"http://pictures.test:{origin.server_port}/a")
    assert origin.paths() == ["/a"]


def test_a_stranger_cannot_redirect_back_into_the_trusted_folder(origin):
    converter = f"http://localhost:{origin.server_port}/static/"
    origin.serve("/static/a", redirect(f"{origin.url}/stranger"))
    origin.serve("/stranger", redirect(f"{converter}b"))
    client = Client(origin, policy=LOOPBACK_IS_PUBLIC, resolver=answering("127.0.0.1", "127.0.0.2"))

    with pytest.raises(DownloadError, match="refused"):
        client.downloader.download(f"{converter}a", converter)
    assert origin.paths() == ["/static/a", "/stranger"]


def test_a_proxy_in_the_environment_is_not_used(origin, monkeypatch):
    origin.serve("/static/a", b"file")
    with Origin() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        client = Client(origin, policy=LOOPBACK_IS_PUBLIC)

        assert client.trusted() == client.public(f"{origin.url}/static/a") == b"file"
    assert proxy.asked == []
