"""Drives Microsoft's Python worker library as the Functions host would, with plain objects in place of gRPC.

It runs in its own Python 3.13, given the unpacked package. It prints the functions that were indexed, and
then answers each invocation that it reads, one JSON object to a line. An answer has the log lines that the
host would have kept, and those that it would have dropped.
"""

import asyncio
import importlib
import json
import logging
import sys
import uuid
from contextvars import Context
from types import SimpleNamespace as Message
from urllib.parse import parse_qsl, urlsplit

# As on Azure, the app's dependencies come first, and the worker library imports some of them.
APP = sys.argv[1]
sys.path[:0] = [f"{APP}/.python_packages/lib/site-packages", APP]
runtime = importlib.import_module("azure_functions_runtime")


class StatusResult(Message):
    Success, Failure = "success", "failure"


class BindingInfo(Message):
    # In the protocol's numbering, where 0 is `in`.
    out, inout = 1, 2


class Protos:
    StatusResult, BindingInfo = StatusResult, BindingInfo

    def __getattr__(self, name):
        return Message


class OneOf:
    """A protobuf message with one field set."""

    def __init__(self, kind, value, **others):
        vars(self).update({kind: value}, **others)
        self._kind = kind

    def WhichOneof(self, _group):
        return self._kind


class HostLog(logging.Handler):
    """The worker sends a line with its thread's invocation, and the host keeps it only while that runs."""

    def __init__(self):
        super().__init__()
        self.running, self._lines = None, {"kept": [], "dropped": []}

    def emit(self, record):
        is_kept = self.running and runtime.invocation_id_cv.get() == self.running
        self._lines["kept" if is_kept else "dropped"].append(json.loads(record.getMessage()))

    def take(self):
        with self.lock:
            taken, self._lines = self._lines, {"kept": [], "dropped": []}
        return taken


def request(**fields):
    return Message(request=Message(**fields), properties={"protos": Protos(), "host": "127.0.0.1"})


def trigger_data(kind, value):
    """The input and the metadata that the host sends for each kind of trigger."""
    if kind == "httpTrigger":
        fields = value | {"body": OneOf("bytes", value["body"].encode())}
        query = dict(parse_qsl(urlsplit(value["url"]).query))
        return OneOf("http", Message(**fields, params={}, query=query)), {}
    if kind == "queueTrigger":
        return OneOf("string", value), {"Id": OneOf("string", "1"), "DequeueCount": OneOf("json", "1")}
    if kind == "blobTrigger":
        blob = {"version": "1.0", "source": "AzureStorageBlobs", "content_type": "application/json"}
        return OneOf("model_binding_data", Message(**blob, content=json.dumps(value))), {}
    return OneOf("json", json.dumps(value)), {}


async def invoke(function, value, log):
    trigger = json.loads(function.raw_bindings[0])
    data, metadata = trigger_data(trigger["type"], value)
    invocation = Message(
        invocation_id=str(uuid.uuid4()),
        function_id=function.function_id,
        input_data=[OneOf("data", data, name=trigger["name"])],
        trigger_metadata=metadata,
        trace_context=Message(trace_parent="", trace_state="", attributes={}),
        retry_context=Message(retry_count=0, max_retry_count=0, exception=None),
    )
    log.running = invocation.invocation_id
    # Each invocation is a task of its own, so that none inherits another's id.
    work = runtime.invocation_request(request(invocation_request=invocation))
    response = await asyncio.create_task(work, context=Context())
    log.running = None
    if response.result.status != StatusResult.Success:
        return {"failure": repr(response.result)}
    if not response.return_value:
        return {}
    http = response.return_value.http
    return {"status": int(http.status_code), "body": http.body.bytes.decode()}


async def main():
    answers, sys.stdout = sys.stdout, sys.stderr
    log, logger = HostLog(), logging.getLogger("airlock")
    logger.addHandler(log)
    logger.setLevel(logging.INFO)
    init = Message(capabilities={}, function_app_directory=APP)
    started = await runtime.worker_init_request(request(worker_init_request=init))
    assert started.result.status == StatusResult.Success, started.result
    indexed = (await runtime.functions_metadata_request(request())).function_metadata_results
    functions = {function.name: function for function in indexed or ()}
    runtime.start_threadpool_executor()
    bindings = {name: json.loads(function.raw_bindings[0]) for name, function in functions.items()}
    print(json.dumps(bindings), file=answers, flush=True)
    for line in sys.stdin:
        name, value = json.loads(line)
        print(json.dumps(await invoke(functions[name], value, log) | log.take()), file=answers, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
