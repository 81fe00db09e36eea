"""Airlock's triggers. Each one hands over to a part of `shared/` at once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import azure.functions as func
from azurefunctions.extensions.bindings.blob import BlobClient  # type: ignore[import-untyped]

from shared import logs, threads, wiring
from shared.api.app import create_api
from shared.resources import Container, Queue
from shared.timing import Clock

STORAGE = "AzureWebJobsStorage"
# Flex Consumption offers only EventGrid, and Azurite sends no events.
BLOB_SOURCE = func.BlobSource(os.environ.get("BLOB_TRIGGER_SOURCE") or "LogsAndContainerScan")
# The host may stop an instance that has no invocation running, so each waits for the events that it has
# started to send. The wait is short, so that a silent Centrifugo holds up no queue. The sweep does the rest.
BACKGROUND_WORK_SECONDS = 2

app = func.FunctionApp()
routes = func.AsgiMiddleware(create_api(wiring.services))  # type: ignore[no-untyped-call]


@contextmanager
def invocation(context: func.Context) -> Iterator[wiring.Services]:
    with logs.belonging_to(context), threads.awaiting_background_work(Clock(), BACKGROUND_WORK_SECONDS):
        yield wiring.services()


# Anonymous to the host, because the routes check each caller's own token.
@app.route(route="{*path}", auth_level=func.AuthLevel.ANONYMOUS)
async def api(req: func.HttpRequest, context: func.Context) -> func.HttpResponse:
    # No caller is kept waiting for background work. The record lists it, and the sweep repeats what is lost.
    with logs.belonging_to(context):
        response: func.HttpResponse = await routes.handle_async(req, context)
    return response


# A BlobClient, since an InputStream would load the whole blob.
@app.blob_trigger("blob", f"{Container.INCOMING}/{{name}}", STORAGE, source=BLOB_SOURCE)
def blob_arrived(blob: BlobClient, context: func.Context) -> None:
    with invocation(context) as services:
        services.uploads.blob_events.handle_event(blob.blob_name)


@app.queue_trigger("message", Queue.BLOB_POISON.value, STORAGE)
def blob_poison(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.uploads.blob_events.handle_poison(message.get_body())


@app.queue_trigger("message", Queue.MODERATION.value, STORAGE)
def moderate(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.pipelines.worker.handle(message.get_body())


@app.queue_trigger("message", Queue.MODERATION_POISON.value, STORAGE)
def moderate_poison(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.pipelines.worker.handle_poison(message.get_body())


@app.queue_trigger("message", Queue.HEAVY.value, STORAGE)
def moderate_heavy(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.pipelines.heavy.handle(message.get_body())


@app.queue_trigger("message", Queue.HEAVY_POISON.value, STORAGE)
def heavy_poison(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.pipelines.heavy.handle_poison(message.get_body())


@app.queue_trigger("message", Queue.IMPORTS.value, STORAGE)
def import_link(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.imports.worker().handle(message.get_body())


@app.queue_trigger("message", Queue.IMPORTS_POISON.value, STORAGE)
def import_poison(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.imports.worker().handle_poison(message.get_body())


@app.queue_trigger("message", Queue.WEBHOOKS.value, STORAGE)
def deliver_webhook(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.webhooks.handle(message.get_body())


@app.queue_trigger("message", Queue.WEBHOOKS_POISON.value, STORAGE)
def webhook_poison(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.webhooks.handle_poison(message.get_body())


@app.queue_trigger("message", Queue.JOBS.value, STORAGE)
def run_job(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.jobs.handle(message.get_body())


@app.queue_trigger("message", Queue.JOBS_POISON.value, STORAGE)
def job_poison(message: func.QueueMessage, context: func.Context) -> None:
    with invocation(context) as services:
        services.jobs.handle_poison(message.get_body())


@app.timer_trigger("timer", "*/30 * * * * *", use_monitor=False)
def sweep(timer: func.TimerRequest, context: func.Context) -> None:
    with invocation(context) as services:
        services.sweep.run()
        services.stats.log()
        services.migration.start()
