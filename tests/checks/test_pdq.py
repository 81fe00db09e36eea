"""Our PDQ against Meta's, which the package pdqhash wraps, and the search for near hashes."""

import io
import random
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from shared.checks.block_index import LARGEST_DISTANCE
from shared.checks.hamming import HammingIndex
from shared.formats.pixels.hashing import hash_picture
from testkit.edits import EDITS_TO_CATCH, detailed_photo, jpeg


def distance(first, second):
    return (int(first, 16) ^ int(second, 16)).bit_count()


def hashes(content):
    return hash_picture("image", content).orientations


@pytest.mark.parametrize("size", [(100, 80), (333, 517), (640, 480), (2048, 1536)], ids=str)
def test_it_is_within_10_bits_of_the_reference(size):
    pdqhash = pytest.importorskip("pdqhash")
    for seed in range(3):
        content = jpeg(detailed_photo(seed, size))
        bits, _quality = pdqhash.compute(np.asarray(Image.open(io.BytesIO(content))))
        assert distance(hashes(content)[0], np.packbits(bits).tobytes().hex()) <= 10


def test_edited_copies_match_and_different_photos_do_not():
    photos = [detailed_photo(seed) for seed in range(12)]
    originals = [hashes(jpeg(photo)) for photo in photos]
    index = HammingIndex([each[0] for each in originals])
    for position, photo in enumerate(photos):
        for name, edit in EDITS_TO_CATCH.items():
            assert index.near(hashes(edit(photo)), LARGEST_DISTANCE) == [position], name
    assert (
        min(distance(a[0], form) for a, b in combinations(originals, 2) for form in b) > 2 * LARGEST_DISTANCE
    )


@pytest.mark.parametrize("turn", Image.Transpose, ids=lambda turn: turn.name)
def test_each_turned_or_mirrored_form_is_tried(turn):
    photo = detailed_photo(0)
    assert min(distance(hashes(jpeg(photo))[0], form) for form in hashes(jpeg(photo.transpose(turn)))) <= 10


@pytest.mark.parametrize("image", [Image.new("RGB", (300, 200), "white"), Image.linear_gradient("L")])
def test_a_plain_picture_has_no_hash(image):
    assert hash_picture("image", jpeg(image)) is None


@pytest.mark.parametrize("bits", [range(32), range(224, 256), range(0, 256, 8)], ids=str)
def test_31_bits_apart_is_near_and_32_is_not(bits):
    query = random.Random(0).getrandbits(256)
    listed = [f"{query ^ sum(1 << bit for bit in bits[:count]):064x}" for count in (32, 31, 0)]
    assert HammingIndex(listed).near([f"{query:064x}"], LARGEST_DISTANCE) == [1, 2]
