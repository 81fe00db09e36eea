"""The fuzzer's sound files, and the inputs with which it has found faults."""

import pytest

from testkit.binary_office_files import compound, streams_of, word_95
from testkit.costly import with_number
from tests.formats.examine import examine
from tests.fuzz.parsers import PARSERS


@pytest.mark.parametrize("name", PARSERS)
def test_each_parser_takes_the_files_that_the_fuzzer_starts_from(name):
    seeds = list(PARSERS[name].seeds())

    assert seeds
    for seed in seeds:
        PARSERS[name].check(seed)


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [
        ({0x34: 2**32 - 1, 0x38: 2**32 - 1}, "it declares more text than it holds"),
        ({0x15C: 96}, "it is damaged"),
    ],
    ids=["lengths that overflow", "a table inside the header"],
)
def test_a_file_of_word_95_with_an_impossible_header_is_held(numbers, cause):
    main = streams_of(word_95())["WordDocument"]
    for start, number in numbers.items():
        main = with_number(main, start, number)
    assert examine(compound({"WordDocument": main})).view_set.cause == cause


def test_a_byte_order_mark_after_control_codes_is_not_taken_for_one():
    assert examine(b"\x04\x08\xff\xfe").views == []
