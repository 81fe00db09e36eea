"""Airlock's own transactions are the SDK's, byte for byte, since only Azurite has ever read them."""

import re

import pytest
from azure.data.tables import TableClient, TableTransactionError

from shared.errors import Unavailable
from shared.gateways.table_batch import BatchFailed, first_etag
from shared.gateways.tables import TableGateway, Write, WriteConflict, sdk_operation

WRITES = [
    Write("update", "upload.a", {"json": 'é "😀"\r\n--', "size": 2**40}, etag="W/\"datetime'2026-01-02'\""),
    Write("update", "any version"),
    Write("create", "history.a", {"format": 2}),
    Write("upsert", "it's~100%"),
    Write("delete", "due.a"),
    Write("delete", "due.b", etag="W/1"),
]
VARYING = re.compile(r"[0-9a-f-]{36}|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT|SharedKey .*")


def table(storage, name="records", **options):
    return TableClient.from_connection_string(storage, name, **options)


def test_the_request_is_the_one_that_the_sdk_would_send(storage):
    sent = []

    def record(pipeline_request):
        request = pipeline_request.http_request
        headers = {name: VARYING.sub("", value) for name, value in request.headers.items()}
        sent.append((request.method, request.url, headers, VARYING.sub("", request.body.decode())))

    client = table(storage, raw_request_hook=record)
    with pytest.raises(TableTransactionError):
        client.submit_transaction([sdk_operation("a", write) for write in WRITES])
    with pytest.raises((WriteConflict, Unavailable)):
        TableGateway(client).commit("a", WRITES)

    theirs, ours = sent
    assert ours == theirs


def test_a_transaction_writes_all_or_nothing_and_gives_the_first_etag(storage):
    gateway = TableGateway(table(storage))
    etag = gateway.commit("a", [Write("create", "x", {"n": 2**40, "text": "é😀"}), Write("create", "y")])
    row = gateway.get("a", "x")
    assert (row.etag, row.values["n"], row.values["text"]) == (etag, 2**40, "é😀")

    with pytest.raises(WriteConflict):
        gateway.commit("a", [Write("delete", "x", etag=etag), Write("create", "y")])
    assert gateway.get("a", "x") == row


def test_a_missing_table_is_an_outage_and_no_conflict(storage):
    with pytest.raises(Unavailable, match="404 TableNotFound"):
        TableGateway(table(storage, "missing")).commit("a", [Write("create", "x"), Write("create", "y")])


@pytest.mark.parametrize(
    ("status", "answer"), [(202, ""), (202, "HTTP/1.1 204 No Content\r\n"), (503, "Busy")]
)
def test_an_answer_that_does_not_confirm_every_write_is_a_failure(status, answer):
    with pytest.raises(BatchFailed):
        first_etag(status, answer, writes=2)
