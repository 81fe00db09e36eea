import unicodedata

import pytest

from shared.imports import sources
from shared.imports.sources import Kind, Scope, Source

LOCAL = Scope("http://converter:8000", "/static/", remote=False)
REMOTE = Scope("http://converter:8000", "/static/", remote=True)


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("/static/a.png", "a.png"),
        ("http://converter:8000/static/a.png", "a.png"),
        ("HTTP://Converter:8000/static/a.png", "a.png"),
        ("//converter:8000/static/a.png", "a.png"),
        ("static/a.png", "a.png"),
        ("./static/b/../a.png", "a.png"),
        (" /static/a\n.png ", "a.png"),
        ("\\static\\b\\a.png", "b/a.png"),
        ("/static/a b.png", "a%20b.png"),
        ("/static/a%20b.png", "a%20b.png"),
        ("/static/猫.png?v=é&up=../..", "%E7%8C%AB.png?v=%C3%A9&up=../.."),
        ("/static/100%.png", "100%.png"),
        ("/static/a..b/..c.png", "a..b/..c.png"),
    ],
)
@pytest.mark.parametrize("is_image", [True, False])
def test_an_address_under_the_prefix_resolves_as_in_a_browser(address, path, is_image):
    assert LOCAL.source_of(address, is_image) == Source(
        Kind.CONVERTER, f"http://converter:8000/static/{path}"
    )


@pytest.mark.parametrize(
    "rest",
    [
        "../secret",
        "%2e%2e/secret",
        ".%2E/secret",
        "..%2fsecret",
        "%2e%2e%5csecret",
        "..\\secret",
        "%252e%252e%252fsecret",
        "%25252525252e%25252525252e/secret",
        "..;/secret",
        ".\t./secret",
        "．．/secret",
        "a%00.png",
        "a" * 8000,
    ],
)
@pytest.mark.parametrize("start", ["/static/", "http://converter:8000/static/"])
def test_a_way_out_of_the_prefix_is_refused(start, rest):
    assert REMOTE.source_of(start + rest, is_image=True).kind is Kind.REFUSED


@pytest.mark.parametrize(
    "address",
    [
        "",
        "a.png",
        "/other/a.png",
        "/staticky/a.png",
        "mailto:a@example.com",
        "ftp://example.com/a",
        "file:///a",
    ],
)
def test_other_addresses_are_left_alone(address):
    assert REMOTE.source_of(address, is_image=True) is None


@pytest.mark.parametrize(
    "address",
    [
        "https://example.com/a.png",
        "//example.com/static/a.png",
        "http://converter:8001/static/a.png",
        "http://converter:8000/secret",
        "http://converter:8000@example.com/static/a.png",
    ],
)
def test_another_site_is_imported_only_as_an_image_and_on_request(address):
    assert REMOTE.source_of(address, is_image=True).kind is Kind.REMOTE
    assert REMOTE.source_of(address, is_image=False) is None
    assert LOCAL.source_of(address, is_image=True) is None


def test_data_is_imported_only_as_an_image():
    assert LOCAL.source_of("DATA:image/png;base64,AAAA", is_image=True).kind is Kind.DATA
    assert LOCAL.source_of("data:image/png;base64,AAAA", is_image=False) is None


def test_a_base_url_keeps_its_own_path():
    scope = Scope("https://tools.test/convert", "/static/", remote=False)

    for address in ("/static/a.png", "https://tools.test/convert/static/a.png"):
        assert scope.source_of(address, is_image=True).url == "https://tools.test/convert/static/a.png"


def test_a_prefix_is_a_whole_folder():
    scope = Scope("http://converter", "/static/job 1", remote=False)

    assert scope.source_of("/static/job 1/a.png", is_image=True).kind is Kind.CONVERTER
    assert scope.source_of("/static/job 10/a.png", is_image=True) is None


def test_without_a_converter_paths_are_left_alone():
    assert Scope(None, "/static/", remote=True).source_of("/static/a.png", is_image=True) is None


def marks(count):
    """Normalising has to sort these, which takes quadratic time."""
    return "a" + "\u0301" * count + "\u0316" * count


@pytest.mark.parametrize(
    ("address", "kind", "refusal"),
    [
        (f"/static/{marks(600)}.png", Kind.CONVERTER, None),
        (f"/static/{marks(30_000)}.png", Kind.REFUSED, "The address is over 8,000 characters long."),
        (f"https://example.com/{marks(30_000)}", Kind.REFUSED, "The address is over 8,000 characters long."),
        (f"https://{marks(2000)}.example/a.png", Kind.REFUSED, "The address is malformed."),
        (f"\\\\user@{marks(2000)}.example/a.png", Kind.REFUSED, "The address is malformed."),
    ],
    ids=["path", "long path", "long path elsewhere", "host", "host after a user"],
)
def test_no_long_run_of_combining_marks_is_ever_normalised(address, kind, refusal, monkeypatch):
    normalised, hosts = [""], []
    normalize, join_url = unicodedata.normalize, sources.join_url
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: normalised.append(text) or normalize(form, text)
    )
    monkeypatch.setattr(sources, "join_url", lambda base, text: hosts.append(text) or join_url(base, text))

    source = REMOTE.source_of(address, is_image=True)

    assert (source.kind, source.refusal) == (kind, refusal)
    assert max(map(len, normalised)) <= 1
    assert not any(".example/" in parsed for parsed in hosts)
