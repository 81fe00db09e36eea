import json

import pytest


@pytest.fixture
def attempt(backstage):
    """`attempt(user, upload)` has the worker try an upload once, with no delay, and gives the upload.

    Start the app with `moderate` and `blob_arrived` disabled.
    """

    def run(user, upload):
        message = {"id": upload["id"], "wake": backstage.record(upload).work.wake}
        user.app.host.run("moderate", json.dumps(message))
        return user.read(upload)

    return run
