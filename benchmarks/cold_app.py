"""Does what Azure's worker does in a new process: it imports the app, indexes it, and calls its function.

It reads a token, and then sends the photos that it is given. It prints a line after the first create, and
after each verdict. Run it as a script, so that nothing else of the benchmarks is imported.
"""

import asyncio
import json
import sys
import threading
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

import azure.functions

import function_app


def put(target: dict[str, Any], photo: bytes) -> None:
    """Send a photo as a browser would. `urlopen` would first load the certificates, in the timed process."""
    url = urlsplit(target["url"])
    with closing(HTTPConnection(url.netloc)) as storage:
        storage.request("PUT", f"{url.path}?{url.query}", photo, target["headers"])
        storage.getresponse().read()


async def send(token: str, photos: list[str]) -> None:
    (api,) = (each for each in function_app.app.get_functions() if each.get_function_name() == "api")
    context = SimpleNamespace(
        function_name="api",
        function_directory=".",
        invocation_id="1",
        thread_local_storage=threading.local(),
        trace_context=None,
        retry_context=None,
    )

    async def post(path: str, **body: object) -> Any:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        request = azure.functions.HttpRequest(
            "POST", f"http://host/api{path}", headers=headers, body=json.dumps(body).encode()
        )
        return json.loads((await api.get_user_function()(request, context)).get_body())

    for number, photo in enumerate(Path(each).read_bytes() for each in photos):
        upload = await post("/uploads", name="photo.jpg", size=len(photo))
        if number == 0:
            print(upload["status"], flush=True)
        put(upload["target"], photo)
        print((await post(f"/uploads/{upload['id']}/complete?wait=true"))["status"], flush=True)


if __name__ == "__main__":
    asyncio.run(send(input(), sys.argv[1:]))
    input()
