import pytest
from typer.testing import CliRunner

from airlock_cli import cli


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backup of the förum"


@pytest.fixture
def run(folder, storage):
    """Runs a command on the backup's folder, by default against the test's account, and gives its output."""

    def invoke(command, *options, account=storage):
        arguments = [command, folder, "--account", account, *options]
        result = CliRunner().invoke(cli.app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return invoke


@pytest.fixture
def app(start_app):
    """Nothing submits an upload but `complete` and the sweep, so a test can leave work open."""
    return start_app(enable=["import_link"], disable=["blob_arrived"])


@pytest.fixture
def move_to_empty_account(start_app, new_account):
    """Restarts the app, at its address, on an empty account, and gives that account."""

    def move():
        account = new_account()
        start_app(enable=["import_link"], disable=["blob_arrived"], AzureWebJobsStorage=account)
        return account

    return move
