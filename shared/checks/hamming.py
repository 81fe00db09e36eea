"""Finds the hashes of 256 bits that are near a given one. Only a host that has such hashes loads numpy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class HammingIndex:
    def __init__(self, hashes: Sequence[str]) -> None:
        # One row for each 64-bit word, so that a search reads memory in order.
        self._words = np.ascontiguousarray(_as_words(hashes).T)

    def near(self, queries: Sequence[str], distance: int) -> list[int]:
        """Return the positions of the hashes that differ from any query in at most this many bits."""
        found: set[int] = set()
        for query in _as_words(queries):
            # Unrelated hashes differ in about 64 of their first 128 bits, so nearly none passes this.
            half = np.bitwise_count(self._words[0] ^ query[0]) + np.bitwise_count(self._words[1] ^ query[1])
            candidates = np.flatnonzero(half <= distance)
            whole = np.bitwise_count(self._words[:, candidates] ^ query[:, None]).sum(axis=0)
            found.update(candidates[whole <= distance].tolist())
        return sorted(found)


def _as_words(hashes: Sequence[str]) -> NDArray[np.uint64]:
    return np.frombuffer(bytes.fromhex("".join(hashes)), np.uint64).reshape(-1, 4)
