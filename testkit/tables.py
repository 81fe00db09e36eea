"""Long texts: a table and a log that are mostly numbers and repeats, and prose that is neither."""

import random
import uuid

_WORDS = "we they walked met sang home again today slowly river garden letter friend music window"


def _lines(size, make_line):
    dice, lines, length = random.Random(size), [], 0
    while length < size:
        lines.append(make_line(dice, len(lines)) + "\n")
        length += len(lines[-1])
    return "".join(lines)


def readings(size):
    """A CSV of about this many characters."""

    def row(dice, number):
        moment = f"2026-03-{dice.randint(1, 28):02}T10:{number % 60:02}:00Z"
        values = ",".join(f"{dice.uniform(-90, 90):.4f}" for _ in range(4))
        return f"{number},{moment},sensor-{number % 400},{values}"

    return "id,time,sensor,latitude,longitude,temperature,humidity\n" + _lines(size, row)


def server_log(size):
    def line(dice, number):
        path = f"/api/{dice.choice(['topics', 'users', 'posts'])}/{dice.randrange(99999)}"
        return (
            f"2026-03-01 12:{number % 60:02}:{dice.randrange(60):02}.{dice.randrange(999)} "
            f"{dice.choice(['INFO', 'WARN'])} [worker-{dice.randrange(16)}] {dice.choice(['GET', 'POST'])} "
            f"{path} answered {dice.choice([200, 404, 500])} in {dice.randrange(900)} ms for "
            f"10.0.{dice.randrange(255)}.{dice.randrange(255)} request={uuid.UUID(int=dice.getrandbits(128))}"
        )

    return _lines(size, line)


def prose(size):
    """Lines of about 80 characters, of which no two are alike."""
    words = _WORDS.split()
    return _lines(size, lambda dice, _: " ".join(dice.choices(words, k=13)).capitalize() + ".")
