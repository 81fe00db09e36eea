"""The fuzzer's sound files, and the inputs with which it has found faults."""

import pytest

from tests.fuzz.parsers import PARSERS


@pytest.mark.parametrize("name", PARSERS)
def test_each_parser_takes_the_files_that_the_fuzzer_starts_from(name):
    seeds = list(PARSERS[name].seeds())

    assert seeds
    for seed in seeds:
        PARSERS[name].check(seed)
