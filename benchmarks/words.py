"""Measure the matching of listed words: `python -m benchmarks.words`."""

import random
import string
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import psutil

from benchmarks.harness import Figure, print_figures
from shared.api.policy import MOST_WORDS as WORDS_OF_A_SPACE
from shared.api.words import MOST_WORDS
from shared.checks.model import KnownFile
from shared.checks.words import WordsCheck
from shared.formats.text import passages
from shared.uploads.evidence import Extracts
from testkit.words import words_in

MB, ROUNDS, LEAST_MB_A_SECOND, MOST_SECONDS_FOR_NESTED_WORDS = 10**6, 5, 20, 1
IDEOGRAPHS = [chr(code) for code in range(0x4E00, 0x4E00 + 3000)]

chance = random.Random(0)


def latin(shortest: int, longest: int) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(shortest, longest)))


def chinese(shortest: int, longest: int) -> str:
    return "".join(chance.choices(IDEOGRAPHS, k=chance.randint(shortest, longest)))


def megabyte_of(line: Callable[[], str]) -> str:
    return "".join(line() for _ in range(MB // 10)).encode()[:MB].decode(errors="ignore")


def cpu_seconds(action: Callable[[], object], rounds: int = ROUNDS) -> float:
    times = []
    for _ in range(rounds):
        start = time.thread_time()
        action()
        times.append(time.thread_time() - start)
    return sorted(times)[rounds // 2]


def measure_long_list() -> Iterator[Figure]:
    number = partial(chance.randrange, 10**6)
    texts = {
        "a CSV of numbers": megabyte_of(lambda: f"{number()},{number() / 100},{number() % 99}\n"),
        "a log": megabyte_of(lambda: f"12:30:{number() % 60} INFO GET /{latin(4, 9)}?id={number():x}\n"),
        "Latin words": megabyte_of(lambda: f"{latin(2, 9)} {latin(2, 9)}. "),
        "Chinese": megabyte_of(lambda: f"{chinese(4, 12)}。"),
    }
    check = WordsCheck([each for _ in range(MOST_WORDS // 2) for each in (latin(5, 12), chinese(3, 6))])
    before = psutil.Process().memory_info().rss
    seconds = cpu_seconds(partial(words_in, check, "text"), rounds=1)
    yield Figure(f"Loading the libraries and compiling {MOST_WORDS:,} words: CPU", f"{seconds:.2f} s")
    yield Figure("Memory that this adds", f"{(psutil.Process().memory_info().rss - before) / MB:.0f} MB")
    for name, text in texts.items():
        rate = 1 / cpu_seconds(partial(words_in, check, text))
        target = f"at least {LEAST_MB_A_SECOND} MB/s" if text.isascii() else ""
        is_met = rate >= LEAST_MB_A_SECOND if target else None
        yield Figure(f"Searching {name}", f"{rate:.0f} MB/s", target, is_met)
    text = texts["a log"] * 16
    tracemalloc.start()
    words_in(check, text)
    yield Figure("Memory while searching 16 MB", f"{tracemalloc.get_traced_memory()[1] / MB:.0f} MB")
    tracemalloc.stop()


def measure_nested_words() -> Iterator[Figure]:
    """Measure the lists that would match many times at every character, as a file's verdict meets them."""
    units = {"a": ["a"], "a and a space": ["a "], "ideographs": IDEOGRAPHS[: WORDS_OF_A_SPACE // 100]}
    for name, repeated in units.items():
        check = WordsCheck(unit * count for unit in repeated for count in range(1, 100 // len(unit) + 1))
        text = "".join(unit * 1000 for unit in repeated)
        views = passages(text * (890_000 // len(text.encode())))
        file = KnownFile("", [], Extracts(passages=[(view.label, str(view.content)) for view in views]))
        seconds, limit = cpu_seconds(partial(check.match, file), rounds=1), MOST_SECONDS_FOR_NESTED_WORDS
        measure = f"Every run of {name} as a word, against 890 KB of the same: CPU"
        yield Figure(measure, f"{seconds:.2f} s", f"at most {limit} s", seconds <= limit)


if __name__ == "__main__":
    print_figures([*measure_long_list(), *measure_nested_words()])
