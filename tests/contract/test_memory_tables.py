"""The in-memory table and the real gateway on Azurite behave alike."""

from dataclasses import replace
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.errors import Unavailable
from shared.gateways.tables import MOST_ROWS_IN_TRANSACTION, TableGateway, Write, WriteConflict
from shared.records.keys import END
from shared.resources import Table
from tests.memory.gateways import MemoryGateways
from tests.memory.tables import LONGEST_KEY, LONGEST_STRING

ALONE_OR_NOT = pytest.mark.parametrize(
    "company", [[], [Write("upsert", "other")]], ids=["alone", "in a transaction"]
)


@pytest.fixture(scope="module")
def real_table(shared_account):
    return TableGateway(shared_account.tables.get_table_client(Table.RECORDS))


@pytest.fixture
def table(memory, request):
    return memory.records if memory else request.getfixturevalue("real_table")


@pytest.fixture
def partition():
    return uuid4().hex


def keys_in(table, partition, after="", before=END, limit=1000):
    return [row.key for row in table.between(partition, after, before, limit)]


@ALONE_OR_NOT
def test_a_row_reads_back_with_its_keys_and_the_etag_of_its_write(table, partition, company):
    values = {"text": "it's 花 🌹", "empty": "", "small": -1, "large": 2**53}
    assert table.get(partition, "a") is None
    etag = table.commit(partition, [Write("create", "a", values), *company])
    row = table.get(partition, "a")
    assert (row.key, row.etag) == ("a", etag)
    assert row.values == {"PartitionKey": partition, "RowKey": "a", **values}
    assert table.between(partition, "", "b", 10) == [row]
    assert table.get(partition + "x", "a") is None


@ALONE_OR_NOT
@pytest.mark.parametrize("action", ["update", "upsert"])
def test_a_write_replaces_every_property_and_always_changes_the_etag(table, partition, action, company):
    etags = [table.commit(partition, [Write("create", "a", {"old": 1})])]
    etags += [table.commit(partition, [Write(action, "a", {"new": 2}), *company]) for _ in range(2)]
    assert len(set(etags)) == 3
    assert table.get(partition, "a").values.keys() == {"PartitionKey", "RowKey", "new"}


@ALONE_OR_NOT
@pytest.mark.parametrize(
    ("write", "is_stale"),
    [
        (Write("create", "a"), False),
        (Write("update", "a"), True),
        (Write("delete", "a"), True),
        (Write("update", "absent"), False),
        (Write("update", "absent"), True),
    ],
)
def test_a_row_that_is_not_as_expected_is_a_conflict_and_nothing_is_written(
    table, partition, write, is_stale, company
):
    stale = table.commit(partition, [Write("create", "a")])
    table.commit(partition, [Write("update", "a", {"n": 1}, stale)])
    before = table.between(partition, "", END, 10)
    with pytest.raises(WriteConflict):
        table.commit(partition, [*company, replace(write, etag=stale if is_stale else None)])
    assert table.between(partition, "", END, 10) == before


@pytest.mark.parametrize("is_conditional", [False, True])
def test_deleting_an_absent_row_is_a_conflict_only_in_a_transaction(table, partition, is_conditional):
    etag = table.commit(partition, [Write("create", "a")])
    deletion = Write("delete", "a", etag=etag if is_conditional else None)
    assert [table.commit(partition, [deletion]) for _ in range(2)] == ["", ""]
    with pytest.raises(WriteConflict):
        table.commit(partition, [Write("create", "b"), deletion])
    assert keys_in(table, partition) == []


def test_a_range_is_in_order_and_leaves_out_both_bounds(table, partition):
    ordered = ["a", "a-1", "a.0", "a.10", "a.9", "a.A", "a._", "a.b", "a0", "b"]
    table.commit(partition, [Write("create", key) for key in reversed(ordered)])
    assert keys_in(table, partition) == ordered
    assert keys_in(table, partition, "a", "b") == ordered[1:-1]
    assert keys_in(table, partition, "a.", "a." + END, limit=2) == ["a.0", "a.10"]
    assert keys_in(table, partition, "b", "a") == []


def test_a_transaction_takes_a_hundred_rows_and_no_more(table, partition):
    writes = [Write("upsert", f"{number:03}") for number in range(MOST_ROWS_IN_TRANSACTION + 1)]
    with pytest.raises(Unavailable, match="status 400"):
        table.commit(partition, writes)
    assert keys_in(table, partition) == []
    table.commit(partition, writes[1:])
    assert len(keys_in(table, partition)) == MOST_ROWS_IN_TRANSACTION


def test_a_transaction_takes_no_row_twice(table, partition):
    with pytest.raises(Unavailable, match="status 400"):
        table.commit(partition, [Write("create", "a"), Write("create", "a")])
    assert keys_in(table, partition) == []


def test_the_longest_key_and_string_fit(table, partition):
    write = Write("create", "k" * LONGEST_KEY, {"text": "x" * LONGEST_STRING})
    table.commit(partition, [write])
    assert table.get(partition, write.key).values["text"] == write.values["text"]


@ALONE_OR_NOT
@pytest.mark.parametrize(
    "write",
    [
        pytest.param(Write("create", "k" * (2 * LONGEST_KEY + 1)), id="long key"),
        *(pytest.param(Write("create", f"a{each}b"), id=f"key with {each!r}") for each in "/\\#?\t"),
        pytest.param(Write("create", "a", {"text": "x" * (LONGEST_STRING + 1)}), id="long string"),
        pytest.param(Write("create", "a", {"text": "🌹" * (LONGEST_STRING // 2 + 1)}), id="long in UTF-16"),
    ],
)
def test_what_is_beyond_a_limit_is_no_conflict_and_nothing_is_written(table, partition, write, company):
    with pytest.raises(Unavailable, match="status 4"):
        table.commit(partition, [*company, write])
    assert keys_in(table, partition) == []


def test_the_memory_table_has_azure_s_limit_on_a_row_which_azurite_lacks():
    values = {f"part{number}": "x" * LONGEST_STRING for number in range(17)}
    with pytest.raises(Unavailable, match="EntityTooLarge"):
        MemoryGateways().records.commit("partition", [Write("create", "a", values)])


KEYS = st.sampled_from(["a", "a.1", "a.2", "b"])
# The last is the ETag to give: none, the row's first, or its latest.
WRITES = st.tuples(
    st.sampled_from(["create", "update", "upsert", "delete"]),
    KEYS,
    st.dictionaries(st.sampled_from(["x", "y"]), st.integers(-(2**53), 2**53) | st.text("a'é ", max_size=3)),
    st.sampled_from([None, 0, -1]),
)


def outcomes(table, transactions):
    """Returns whether each transaction held, and the rows after it, with ETags as the counts of versions."""
    partition, etags, seen = uuid4().hex, {}, []
    for transaction in transactions:
        writes = []
        for action, key, values, version in transaction:
            is_conditional = action in ("update", "delete") and version is not None and key in etags
            etag = etags[key][version] if is_conditional else None
            writes.append(Write(action, key, {} if action == "delete" else values, etag))
        try:
            table.commit(partition, writes)
        except WriteConflict:
            seen.append("conflict")
        for row in table.between(partition, "", END, 10):
            if row.etag not in etags.setdefault(row.key, []):
                etags[row.key].append(row.etag)
            seen.append({**row.values, "PartitionKey": None, "version": etags[row.key].index(row.etag)})
    return seen


@settings(max_examples=40)
@given(st.lists(st.lists(WRITES, min_size=1, max_size=3, unique_by=lambda w: w[1]), min_size=3, max_size=8))
def test_random_transactions_have_the_same_outcomes(real_table, transactions):
    assert outcomes(MemoryGateways().records, transactions) == outcomes(real_table, transactions)
