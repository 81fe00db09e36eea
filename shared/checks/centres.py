"""Finds a blocked picture's centre in a copy that was cropped. Only a host that has blocks loads this.

A crop of up to a tenth on each side leaves a picture's centre whole, so a block keeps one hash of just that:
the signs of its 16 by 16 lowest frequencies. The centre lies at an unknown place in a copy, so the same hash
is taken of many windows on the copy's miniature.
"""

from base64 import b64decode
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from shared.formats.model import MINIATURE_SIDE

Bits = NDArray[np.bool_]
# A hash, as one number for each row of its bits.
Rows = NDArray[np.uint16]

LARGEST_DISTANCE = 20
_FREQUENCIES = 16
# An inset is the number of steps from a miniature's edge to a window's. The centre's is 11% on every side.
_STEP, _CENTRE_INSET, _LARGEST_INSET = 0.005, 22, 36
# Every window with these insets is tried. If the best is near enough, its edges are moved by each stride.
_FIRST_INSETS, _LARGEST_FIRST_DISTANCE, _STRIDES = np.tile([3, 13, 23], (4, 1)), 72, (4, 2, 1)
# The frames of one video can all be near, and moving the edges for each would be slow.
_MOST_TRIED_IN_A_GROUP = 4
# In grey levels. Below this, many of the signs come from rounding.
_LEAST_MEDIAN_AMPLITUDE = 0.1
# The signs of a few boxes or bars are nearly a matrix of low rank, and unrelated pictures share them.
_LOW_RANK, _LARGEST_SHARE_OF_LOW_RANK = 3, 0.78


def centre_hashes(miniatures: Iterable[str]) -> list[str]:
    """Hash the centre of each miniature that has enough detail there to tell it from other pictures."""
    transform = _TRANSFORMS[_CENTRE_INSET, _CENTRE_INSET]
    spectra = (transform @ _greys(each) @ transform.T for each in miniatures)
    return [np.packbits(each > 0).tobytes().hex() for each in spectra if _is_distinctive(each)]


class CentreIndex:
    def __init__(self, groups: Sequence[Collection[str]]) -> None:
        """Index some groups of hashes. Whether a group is found does not depend on the others."""
        packed = np.frombuffer(bytes.fromhex("".join(chain.from_iterable(groups))), np.uint8)
        bits = np.unpackbits(packed).view(np.bool_).reshape(-1, _FREQUENCIES, _FREQUENCIES)
        both_ways = np.stack([_packed(bits), _packed(bits.mT)], axis=1)
        # Eight for each hash: its turned and mirrored forms.
        self._forms = (both_ways[:, :, None] ^ _MIRRORINGS).reshape(-1, _FREQUENCIES)
        self._groups = np.repeat(np.arange(len(groups)), [8 * len(each) for each in groups])
        self._keys = _keys(self._forms)

    def within(self, miniatures: Iterable[str]) -> list[int]:
        """Return the positions of the groups that have a centre in any of these miniatures."""
        return sorted({group for each in miniatures for group in self._groups_within(_greys(each))})

    def _groups_within(self, greys: NDArray[np.float32]) -> Iterator[int]:
        windows = _hash_windows(greys, _FIRST_INSETS)
        # Only about one unrelated form in thirty has a key that is near a window's.
        is_near_key = np.zeros(2**16, np.bool_)
        is_near_key[np.unique(_keys(windows))[:, None] ^ _UP_TO_TWO_BITS] = True
        candidates = np.flatnonzero(is_near_key.take(self._keys))
        forms, groups = self._forms[candidates], self._groups[candidates]
        distances = _distances(windows, forms)
        least = distances.min(axis=0)
        near = np.flatnonzero(least <= _LARGEST_FIRST_DISTANCE)
        for group in np.unique(groups[near]):
            for at in sorted(near[groups[near] == group], key=least.__getitem__)[:_MOST_TRIED_IN_A_GROUP]:
                window = _nearest_window(_FIRST_INSETS, distances[:, at])
                if _least_distance(greys, window, forms[at]) <= LARGEST_DISTANCE:
                    yield int(group)
                    break


def _least_distance(greys: NDArray[np.float32], window: NDArray[np.intp], form: Rows) -> int:
    """Move a window's edges to where its hash is nearest to this one."""
    for stride in _STRIDES:
        insets = np.clip(window[:, None] + (-stride, 0, stride), 0, _LARGEST_INSET)
        distances = _distances(_hash_windows(greys, insets), form[None])[:, 0]
        window = _nearest_window(insets, distances)
    return int(distances.min())


def _hash_windows(greys: NDArray[np.float32], insets: NDArray[np.intp]) -> Rows:
    """Hash a window for each choice among the insets of the top, the bottom, the left and the right."""
    down, across = (
        _TRANSFORMS[first[:, None], last].reshape(-1, _FREQUENCIES, MINIATURE_SIDE)
        for first, last in (insets[:2], insets[2:])
    )
    # As many small products, since a large one would start the linear algebra library's threads.
    return _packed((down @ greys)[:, None] @ across.mT > 0)


def _nearest_window(insets: NDArray[np.intp], distances: NDArray[np.uint16]) -> NDArray[np.intp]:
    """Return the four insets of the nearest window."""
    return insets[range(4), np.unravel_index(distances.argmin(), [insets.shape[1]] * 4)]


def _distances(windows: Rows, forms: Rows) -> NDArray[np.uint16]:
    total = np.zeros((len(windows), len(forms)), np.uint16)
    for of_windows, of_forms in zip(windows.view(np.uint64).T, forms.view(np.uint64).T.copy(), strict=True):
        total += np.bitwise_count(of_windows[:, None] ^ of_forms)
    return total


def _keys(hashes: Rows) -> NDArray[np.uint16]:
    """Return the signs of the 4 by 4 lowest frequencies, which a misplaced window changes least."""
    keys: Rows = (hashes[:, :4] & 0xF) @ np.array([1, 1 << 4, 1 << 8, 1 << 12], np.uint16)
    return keys


def _is_distinctive(spectrum: NDArray[np.float32]) -> bool:
    energies = np.linalg.svd(np.sign(spectrum), compute_uv=False) ** 2
    is_simple = energies[:_LOW_RANK].sum() > _LARGEST_SHARE_OF_LOW_RANK * energies.sum()
    return bool(np.median(np.abs(spectrum)) >= _LEAST_MEDIAN_AMPLITUDE and not is_simple)


def _greys(miniature: str) -> NDArray[np.float32]:
    return np.frombuffer(b64decode(miniature), np.uint8).reshape(MINIATURE_SIDE, -1).astype(np.float32)


def _packed(bits: Bits) -> Rows:
    return np.packbits(bits.ravel(), bitorder="little").view("<u2").reshape(-1, _FREQUENCIES)


def _transforms() -> NDArray[np.float32]:
    """For each two insets, return the matrix that takes a line of pixels to the frequencies between them."""
    orders, pixels = np.arange(1, MINIATURE_SIDE), np.arange(MINIATURE_SIDE) + 0.5
    # The line is a constant, which no window's frequencies depend on, and a sum of cosines.
    to_cosines = np.cos(np.pi / MINIATURE_SIDE * np.outer(orders, pixels)) * 2 / MINIATURE_SIDE
    insets = np.arange(_LARGEST_INSET + 1) * _STEP
    start, length = insets[:, None, None, None], 1 - np.add.outer(insets, insets)[..., None, None]
    frequencies = np.arange(1, _FREQUENCIES + 1)[:, None]
    # The integral of the product of two cosines has a term for their sum and one for their difference.
    halves = ((orders * length + sign * frequencies).astype(np.float32) / 2 for sign in (1, -1))
    integrals = sum(np.sinc(half) * np.cos(np.pi * (half + orders * start)) for half in halves)
    transforms: NDArray[np.float32] = (integrals @ to_cosines).astype(np.float32)
    return transforms


def _mirrorings() -> Rows:
    """Return the bits that change with no mirror, with either and with both: those of the odd frequencies."""
    is_odd = np.arange(1, _FREQUENCIES + 1) % 2 == 1
    changes = (is_odd & False, is_odd)
    return _packed(np.array([down[:, None] ^ across for down in changes for across in changes]))


_TRANSFORMS, _MIRRORINGS = _transforms(), _mirrorings()
_UP_TO_TWO_BITS = np.flatnonzero(np.bitwise_count(np.arange(2**16)) <= 2)
