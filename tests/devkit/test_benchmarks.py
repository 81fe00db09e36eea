"""The benchmarks and the fault run also run earlier commits, under the present local host."""

import re

import pytest

from benchmarks.harness.stack import APP_FILES_OF_THE_HOST, CHECKOUT, export_commit
from devkit.errors import CommandError


def test_a_clone_that_lacks_the_commit_to_compare_with_is_told_how_to_get_it(tmp_path):
    with pytest.raises(CommandError, match="lacks commit 0000000: run `git fetch --unshallow`"):
        export_commit("0000000", tmp_path)


def test_an_earlier_commit_is_given_every_file_of_the_app_that_the_host_imports():
    paths = [*(CHECKOUT / "devkit/host").glob("*.py"), *(CHECKOUT / each for each in APP_FILES_OF_THE_HOST)]
    imported = re.findall(r"^from (shared[\w.]*) import", "".join(path.read_text() for path in paths), re.M)
    assert {f"{name.replace('.', '/')}.py" for name in imported} == set(APP_FILES_OF_THE_HOST)
