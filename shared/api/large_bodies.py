"""Bounds the memory that large requests and answers take: they take turns, and are measured unparsed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from json import detect_encoding

from shared.errors import Code, Refusal, Unavailable
from shared.formats.sandbox.memory import instance_memory
from shared.formats.sandbox.pool import for_a_while
from shared.imports import embedded
from shared.imports.embedded import Text
from shared.imports.json_strings import String, tokens_in
from shared.imports.manifest import MAX_CUT_TEXT_BYTES, too_much_text
from shared.settings import MIB

# Any body may be this large, and is then parsed as it is.
LARGEST_BODY_BYTES = MIB // 4
# Below the host's limit of 100 MiB, past which it answers 500. It holds 5 MiB of text and 64 MiB in base64.
LARGEST_DOCUMENT_BODY_BYTES = 99 * MIB
# Besides the text. Nearly all of it would be the list of files.
LARGEST_OTHER_FIELDS_BYTES = 8 * MIB
# Strings, commas and opening brackets. A document's 10,000 files have nine each.
MOST_TOKENS = 100_000
# Half of the requests that Flex gives an instance by default, so that small ones still get in.
MOST_WAITING = 7
# Well within the time for which the clients wait for an answer.
PATIENCE_SECONDS = 20
RETRY_AFTER_SECONDS = 5
MEMORY_FOR_EACH_BYTE = 3
_LONGEST_ESCAPE = 6
# In the scope of a request with a large body, which has its turn: the text that was taken out of that.
LARGE_TEXT = "airlock.large_text"


class Turns:
    """Lets one large document at a time be worked on.

    The host has buffered the body of each that waits, so those may add up to only one more of the largest.
    """

    def __init__(self) -> None:
        self._turn, self._counting = threading.Lock(), threading.Lock()
        self.waiting: list[int] = []

    @contextmanager
    def taking(self, body_bytes: int, answer_bytes: int = 0) -> Iterator[None]:
        """Hold the turn, with its memory, for the length of the block, or raise `Unavailable`."""
        if not (self._turn.acquire(blocking=False) or self._wait(body_bytes)):
            raise Unavailable(
                "This instance", "it is busy with large documents", retry_after=RETRY_AFTER_SECONDS
            )
        memory = MEMORY_FOR_EACH_BYTE * max(body_bytes, answer_bytes)
        try:
            # A very large file in the sandbox may have borrowed it.
            with instance_memory().request_bodies.reserve(memory, "", for_a_while(lambda: None, "no memory")):
                yield
        finally:
            self._turn.release()

    def _wait(self, body_bytes: int) -> bool:
        with self._counting:
            if (
                len(self.waiting) >= MOST_WAITING
                or sum(self.waiting) + body_bytes > LARGEST_DOCUMENT_BODY_BYTES
            ):
                return False
            self.waiting.append(body_bytes)
        try:
            return self._turn.acquire(timeout=PATIENCE_SECONDS)
        finally:
            with self._counting:
                self.waiting.remove(body_bytes)


def checked_strings(body: bytes) -> list[String]:
    """Return a large body's strings. Refuse one that is mostly structure, which takes 25 times its size."""
    if not detect_encoding(body).startswith("utf-8"):
        raise Refusal(Code.INVALID_REQUEST, "Send a body of this size in UTF-8.")
    tokens = list(islice(tokens_in(body), MOST_TOKENS + 1))
    if len(tokens) > MOST_TOKENS:
        raise Refusal(Code.TOO_LARGE, "The body has more JSON values than any request needs.")
    return list(filter(None, tokens))


def split_document(body: bytes) -> tuple[bytes, Text | None]:
    """Return a large body with its `markdown` emptied, and that text."""
    texts = [each for each in checked_strings(body) if each.key == b"markdown"]
    _, start, end = texts[-1] if texts else (None, 0, 0)
    if len(body) - (end - start) > LARGEST_OTHER_FIELDS_BYTES:
        raise Refusal(
            Code.TOO_LARGE,
            f"Besides markdown, the body is over the limit of {LARGEST_OTHER_FIELDS_BYTES} bytes.",
        )
    view = memoryview(body)
    return b"".join([view[:start], view[end:]]), _text(body, start, end) if texts else None


def _text(body: bytes, start: int, end: int) -> Text:
    # With more payloads than this, what is kept of them is over the limit by itself.
    spans = list(
        islice(embedded.payloads_in(body, start, end), 2 * MAX_CUT_TEXT_BYTES // embedded.KEPT_AT_START)
    )
    between = zip([start, *(span[1] for span in spans)], [*(span[0] for span in spans), end], strict=True)
    least_bytes = sum(
        max(embedded.unescaped_length(body, first, last), (last - first) // _LONGEST_ESCAPE)
        for first, last in between
    )
    if least_bytes + len(spans) * embedded.MARKER_BYTES > MAX_CUT_TEXT_BYTES:
        raise too_much_text()
    try:
        return Text.in_json(body, spans, (start, end))
    except ValueError:
        raise Refusal(
            Code.INVALID_REQUEST,
            "markdown: holds half of a surrogate pair, or a byte or an escape that JSON does not allow.",
        ) from None
