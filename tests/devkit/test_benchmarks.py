"""What the benchmarks say when they cannot measure."""

import pytest

from benchmarks.harness.stack import export_commit
from devkit.errors import CommandError


def test_a_clone_that_lacks_the_commit_to_compare_with_is_told_how_to_get_it(tmp_path):
    with pytest.raises(CommandError, match="lacks commit 0000000: run `git fetch --unshallow`"):
        export_commit("0000000", tmp_path)
