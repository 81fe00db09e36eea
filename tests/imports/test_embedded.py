"""Taking the embedded files out of a text changes nothing but the memory that it needs."""

import base64
import gc
import json
import random
import tracemalloc
from contextlib import contextmanager
from urllib.parse import quote

import pytest

from shared.api import large_bodies
from shared.gateways.origin import DownloadError
from shared.imports import embedded, store
from shared.imports.embedded import Text
from shared.imports.intake import decode_data
from shared.imports.json_strings import tokens_in
from shared.imports.manifest import MAX_FILES, Manifest
from shared.imports.record import document_id
from shared.settings import MIB
from tests.imports.test_planner import planner
from tests.simulation import app as simulated
from tests.simulation.model.people import ANN, PRIVATE

FILE = random.Random(1).randbytes(1501)
DIGITS, WRAPPED = base64.b64encode(FILE).decode(), base64.encodebytes(FILE).decode()
URI = f"data:image/png;base64,{DIGITS}"
PLACES = [
    f"![猫]({URI}) ![]({URI}#again) ![](data:image/png,{quote(FILE, safe='')} =100x50)",
    f'<img src="data:image/png;base64,{WRAPPED}"> and <img srcset="{URI} 1x, {URI}AAAA 2x">',
    f'<div><img src="data:image/png;base64,{WRAPPED}"></div>'.replace("\n", "\r\n"),
    f"![](data:image/png;base64,{DIGITS[:400]}\n{DIGITS[400:]})",
    f"![a] ![a]\n\n[a]: <{URI}>",
    f"`{URI}` [download]({URI}) 🌊\n\n```\n![]({URI})\n```\n\n    ![]({URI})",
    f"<div><!-- {URI}--><img src=/static/a.png></div>",
    f"![](https://proxy.test/?u={URI}) ![](/static/{URI}) ![](a/{URI}) /static/b/{URI}",
    f"![]({URI}{URI}) ![](zcut{'0' * 60})",
]
ENCODERS = {
    "Python": json.dumps,
    "JavaScript": lambda value: json.dumps(value, ensure_ascii=False),
    "PHP": lambda value: json.dumps(value).replace("/", "\\/"),
    ".NET and Gson": lambda value: json.dumps(value).replace("+", "\\u002B").replace("=", "\\u003d"),
}


def sent(markdown, encode=json.dumps):
    rest, text = large_bodies.split_document(encode({"base": URI, "markdown": markdown}).encode())
    assert json.loads(rest) == {"base": URI, "markdown": ""}
    return text


def outcome(text):
    """All that a caller or a worker can see of an import."""
    importing = planner(remote=True)
    manifest = importing.revised(Manifest(), text, None, {}, dict)
    files = {}
    for upload_id, entry in manifest.entries.items():
        try:
            files[upload_id] = decode_data(Text(entry.source.url.encode(), manifest.embedded).pieces()).data
        except DownloadError as error:
            files[upload_id] = str(error)
    results = [manifest, *(importing.completed(manifest, kept, (), ()) for kept in ((), manifest.listed))]
    return {
        "entries": [(each.written, each.name, each.source.kind) for each in manifest.entries.values()],
        "files": files,
        "notices": (manifest.skipped, manifest.warnings),
        "texts": [json.loads(each.text.as_json(b"", b"")) for each in results],
        "size and start": (text.size, text.first(700)),
    }


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("place", PLACES, ids=range(len(PLACES)))
def test_the_outcome_is_that_of_the_whole_text(place, encoder, monkeypatch):
    monkeypatch.setattr(embedded, "PIECE_BYTES", 101)
    markdown = f"{place}\n\n![](its-line.png)"
    text = sent(markdown, ENCODERS[encoder])

    assert len(text.content) < len(markdown) / 2
    assert outcome(text) == outcome(Text(markdown.encode()))


def test_an_address_is_decoded_alike_wherever_it_is_split():
    for data, expected in [
        (b";base64,QU%4AD%20RA==", b"ABCD"),
        (b",a%%41%4", b"a%A%4"),
        (b";base64,QQ==QQ", 0),
    ]:
        for split in range(data.index(b",") + 1, len(data)):
            pieces = iter([b"data:" + data[:split], data[split:]])
            if expected:
                assert decode_data(pieces).data == expected
            else:
                with pytest.raises(DownloadError):
                    decode_data(pieces)


@contextmanager
def peak_memory():
    """Yield a function that gives the most that Python has held since it was last called."""

    def since_last():
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.reset_peak()
        return peak

    gc.disable()
    tracemalloc.start()
    try:
        yield since_last
    finally:
        tracemalloc.stop()
        gc.enable()


def ask(forum, method, path, body=b""):
    """Return an answer unparsed, to a body that is handed over in one message, as the host does."""
    headers = [
        (b"content-type", b"application/json"),
        (b"authorization", f"Bearer {simulated._token(ANN)}".encode()),
    ]
    scope = {"type": "http", "method": method, "path": f"/api{path}", "query_string": b"", "headers": headers}
    messages = []

    async def receive():
        return {"type": "http.request", "body": body}

    async def send(message):
        messages.append(message)

    with forum._at_work():
        forum.instance._run(lambda: list(simulated._api()(scope, receive, send).__await__()))
    return messages[0]["status"], messages.pop()["body"]


def picture(content):
    return f"![](data:image/png;base64,{base64.b64encode(content).decode()})"


def test_a_body_takes_at_most_three_times_its_size(forum, monkeypatch):
    monkeypatch.setattr(embedded, "PIECE_BYTES", MIB // 16)
    monkeypatch.setattr(store, "BLOCK_BYTES", MIB // 8)
    markdown = "潮水 🌊\n\n".join(picture(bytes([number]) * (MIB // 2)) for number in range(6))
    body = json.dumps({"markdown": markdown, "visibility": "private"}, ensure_ascii=False).encode()
    forum.put_document(ANN, ["recipe"], PRIVATE)
    forum.settle()

    # The body itself was there before, and is the first of the three.
    with peak_memory() as peak:
        assert ask(forum, "POST", "/documents/large/dry-run", body)[0] == 200
        assert peak() < len(body) / 2
        # Storage is in this process here, so what it would hold is kept out of the count.
        with monkeypatch.context() as patch:
            patch.setattr(forum.memory.blobs, "stage", lambda *_: None)
            patch.setattr(type(forum.memory.blobs), "write_blocks", lambda *_: None)
            patch.setattr("shared.imports.batches.Batches.expand", lambda *_: None)
            assert ask(forum, "PUT", "/documents/unstored", body)[0] == 200
        assert peak() < 1.5 * len(body)
    ask(forum, "DELETE", "/documents/unstored")
    assert json.loads(ask(forum, "PUT", "/documents/large", body)[1])["markdown"] == markdown
    forum.restart()
    with peak_memory() as peak:
        status, answer = ask(forum, "GET", "/documents/large")
        assert peak() < 1.5 * len(body)
    assert (status, json.loads(answer)["markdown"]) == (200, markdown)
    forum.restart()
    with peak_memory() as peak:
        forum.catch_up()
        assert peak() < len(body)
    assert forum.ask(ANN, "GET", "/documents/large")["counts"]["pending"] == 0


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"markdown": "", "files": [' + b"[]," * MIB, "more JSON values"),
        (('["\\"",' + "[]," * MIB).encode("utf-16le"), "in UTF-8"),
        ('{"markdown": "🌊%s"}'.encode() % (b"a" * 9 * MIB), "besides any embedded files"),
        ('{"space": "🌊%s"}'.encode() % (b"a" * 9 * MIB), "Besides markdown"),
        (b'{"markdown": "\\ud83d"}'.ljust(MIB), "half of a surrogate pair"),
    ],
    ids=range(5),
)
def test_a_large_body_that_no_request_needs_is_refused_unparsed(forum, body, cause):
    ask(forum, "GET", "/documents/post")
    with peak_memory() as peak:
        status, answer = ask(forum, "PUT", "/documents/post", body)
        assert peak() < 2 * len(body)
    assert status in (413, 422) and cause in json.loads(answer)["detail"]


def test_the_longest_list_of_files_is_not_too_much_structure():
    file = {"path": "a", "size": 1, "sha256": "0"}
    one, two = (len(list(tokens_in(json.dumps([file] * count).encode()))) for count in (1, 2))

    assert (two - one) * (MAX_FILES + 10) < large_bodies.MOST_TOKENS


def put(forum, markdown, **fields):
    return forum.ask(ANN, "PUT", "/documents/post", {"markdown": markdown, "visibility": "private", **fields})


def stored(forum):
    return {
        path: blob for path, blob in forum.memory.blobs.committed.items() if path.container == "documents"
    }


def test_data_that_stays_in_the_text_outlives_the_import_and_a_repeat_changes_nothing(forum):
    markdown = f"![](data:image/png;base64,{DIGITS}!) `{URI}AAAA` "

    put(forum, markdown + picture(FILE[::-1]), keep_failed_links=True, version=0)
    put(forum, markdown + picture(FILE[::-1]), keep_failed_links=True, version=0)
    forum.settle(is_long=True)

    document = forum.ask(ANN, "GET", "/documents/post")
    assert document["markdown"] == f"{markdown}![]({document['links'][1]['preview_url']})"
    [blob] = stored(forum).values()
    assert picture(FILE[::-1])[500:600].encode() not in blob.content
    forum.ask(ANN, "POST", "/documents/post/retry")
    forum.settle()
    assert forum.ask(ANN, "GET", "/documents/post")["markdown"] == document["markdown"]
    first = put(forum, f"`{URI}`")
    assert put(forum, f"`{URI}`") == first


def test_a_file_whose_data_an_edit_has_dropped_is_still_imported(forum):
    [link] = put(forum, picture(FILE))["links"]
    put(forum, f"![]({link['preview_url']}) `{URI}AAAA`")
    forum.settle()

    assert forum.ask(ANN, "GET", f"/uploads/{link['upload_id']}")["size"] == len(FILE)


@pytest.mark.parametrize("knows_its_length", [False, True], ids=["format 1", "format 2"])
def test_a_manifest_that_holds_its_data_opens_and_finishes(forum, monkeypatch, knows_its_length):
    markdown = f'<img src="data:image/png;base64,{WRAPPED}"> {picture(FILE[::-1])} `{URI}`'
    with monkeypatch.context() as patch:
        patch.setattr(Text, "of", lambda text: Text(text.encode()))
        patch.setattr(
            store, "to_json", lambda manifest: manifest.model_dump_json(exclude={"embedded"}).encode()
        )
        started = put(forum, markdown)
    if not knows_its_length:
        documents = forum.instance._services.imports.documents.store
        documents.update(
            documents.get(document_id(ANN.id, "post")), lambda row, _: setattr(row, "manifest_bytes", 0)
        )
    forum.restart()

    assert forum.ask(ANN, "GET", "/documents/post")["markdown"] == markdown
    forum.settle()

    document, (first, second) = forum.ask(ANN, "GET", "/documents/post"), started["links"]
    assert (
        document["markdown"] == f'<img src="{first["preview_url"]}\n"> ![]({second["preview_url"]}) `{URI}`'
    )
    assert [forum.latest({"id": each["upload_id"]})["size"] for each in (first, second)] == [len(FILE)] * 2
    assert put(forum, markdown)["links"] == document["links"]
