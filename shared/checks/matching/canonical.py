"""Rewrites text so that finding a listed word in it is finding one string in another.

The canonical form is a row of tokens with one space between each two. A token is a run of letters, a run of
digits, one ideograph or syllable, or `STOP` for the end of a sentence or a clause. Separators are left out.
So "Class_2, 加.微" becomes "class 2 STOP 加 微", in which " ass " is not found and " 加 微 " is.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from shared.checks.matching.characters import Kind, fold, kind_of

STOP = "\n"

# A cell is a folded character's code point, with its kind in the bits above. 0 is no character.
_KIND_SHIFT = 24
_STOP_CELL = ord(STOP) | Kind.STOP << _KIND_SHIFT
_SIGNS = (Kind.SYMBOL, Kind.DOT, Kind.STOP)
# numpy would widen a whole array to compare it with a member of an enum.
_SPACE, _DOT, _STOP, _MARK, _IDEOGRAPH, _SYLLABLE = map(
    int, (Kind.SPACE, Kind.DOT, Kind.STOP, Kind.MARK, Kind.IDEOGRAPH, Kind.SYLLABLE)
)


@dataclass(frozen=True)
class Canonical:
    text: str
    positions: NDArray[np.intp]
    """Of each character in `text`, other than the spaces."""
    origins: NDArray[np.intp]
    """Where each of those was in the original."""

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        first, past = self.positions.searchsorted([start, end])
        return int(self.origins[first]), int(self.origins[past - 1]) + 1

    def split_at(self, original_positions: list[int]) -> list[str]:
        """Return the pieces that begin at these positions of the original."""
        cuts = np.append(self.positions, len(self.text))[self.origins.searchsorted(original_positions)]
        return [self.text[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def canonical_forms(text: str, *, keeps_signs: bool) -> list[Canonical]:
    """Return the text's form, and a second one if it has capitals that resemble Latin ones.

    With `keeps_signs`, punctuation and symbols are tokens, and any space is a `STOP`. A form begins or ends
    with a space only if the text does, so a word that was cut off there is not found.
    """
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.intp)
    present = np.flatnonzero(np.bincount(codes)).tolist()
    foldings = dict.fromkeys(
        tuple(_cells(code, by_capitals, keeps_signs) for code in present) for by_capitals in (False, True)
    )
    return [_tokenised(*_folded(codes, present, folding)) for folding in foldings]


def signs_among(characters: set[str]) -> set[str]:
    """Return the punctuation and the symbols, other than those that count as spaces."""
    return {
        each for each in characters if any(kind_of(part) in _SIGNS for part in fold(each, by_capitals=False))
    }


@lru_cache(maxsize=16_384)
def _cells(code: int, by_capitals: bool, keeps_signs: bool) -> tuple[int, ...]:
    def cell(folded: str) -> int:
        kind = kind_of(folded)
        if kind is (Kind.SPACE if keeps_signs else Kind.STOP):
            return _STOP_CELL
        return ord(folded) | (Kind.IDEOGRAPH if keeps_signs and kind in _SIGNS else kind) << _KIND_SHIFT

    return tuple(map(cell, fold(chr(code), by_capitals=by_capitals)))


def _folded(
    codes: NDArray[np.intp], present: list[int], folding: tuple[tuple[int, ...], ...]
) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """Return the cells that the text folds to, and the origin of each."""
    width = max(1, *map(len, folding))
    table = np.zeros((present[-1] + 1, width), np.uint32)
    table[present] = [cells + (0,) * (width - len(cells)) for cells in folding]
    cells = table.take(codes, axis=0).ravel()
    if width == 1 and all(folding):
        return cells, np.arange(len(cells))
    filled = np.flatnonzero(cells != 0)
    return cells.take(filled), filled // width


def _tokenised(cells: NDArray[np.uint32], origins: NDArray[np.intp]) -> Canonical:
    kinds = (cells >> _KIND_SHIFT).astype(np.uint8)
    before, after = kinds[:-1], kinds[1:]
    # A dot ends a sentence only before a space.
    stops = ((before == _DOT) & (after == _SPACE)) | ((before == _SYLLABLE) & (after <= _DOT))
    cells[1:][stops], after[stops] = _STOP_CELL, _STOP

    starts_token = np.zeros(len(cells), bool)
    starts_token[1:] = ((after != before) | (after >= _IDEOGRAPH)) & (after != _MARK)
    kept = np.flatnonzero(kinds > _DOT)
    is_stop = kinds.take(kept) == _STOP
    if (repeats := is_stop[1:] & is_stop[:-1]).any():
        kept = kept[np.append(True, ~repeats)]

    positions = np.cumsum(starts_token.take(kept) + np.uint8(1), dtype=np.intp) - 1
    ends_in_space = len(kinds) > 0 and kinds[-1] <= _DOT
    result = np.full(int(positions[-1] + 1 if len(kept) else 0) + ends_in_space, ord(" "), np.uint32)
    result[positions] = cells.take(kept) & ((1 << _KIND_SHIFT) - 1)
    return Canonical(result.tobytes().decode("utf-32-le"), positions, origins.take(kept))
