"""The in-memory queues and the real gateway on Azurite behave alike."""

import base64
from datetime import timedelta

import pytest

from shared.gateways.queues import Queues, WakeUp
from shared.gateways.storage import by_connection_string
from shared.resources import Queue
from shared.timing import Clock
from tests.support.waiting import wait_for

QUEUE = Queue.MODERATION
FIRST, SECOND = WakeUp(id="first", wake=1), WakeUp(kind="document", id="second", wake=2, event="key")


class InMemory:
    def __init__(self, memory):
        self.queues, self.clock = memory.queues, memory.clock

    def receive(self, hide_seconds=60):
        """Returns the next message's body and how often it has been received."""
        self._last = self.queues.receive(QUEUE, hide_seconds)
        return self._last and (self._last.body, self._last.dequeue_count)

    def drop_last(self):
        self.queues.drop(self._last)

    def next_within_a_second(self):
        self.clock.advance(timedelta(seconds=1))
        return self.receive()


class OnAzurite:
    def __init__(self, connection):
        service = by_connection_string(connection).queues
        self.queues, self.clock, self._client = Queues(service), Clock(), service.get_queue_client(QUEUE)

    def receive(self, hide_seconds=60):
        self._last = self._client.receive_message(visibility_timeout=hide_seconds)
        return self._last and (base64.b64decode(self._last.content), self._last.dequeue_count)

    def drop_last(self):
        self._client.delete_message(self._last)

    def next_within_a_second(self):
        return wait_for(self.receive)


@pytest.fixture
def host(memory, request):
    return InMemory(memory) if memory else OnAzurite(request.getfixturevalue("storage"))


def test_messages_come_in_order_from_their_own_queue_and_count_until_they_are_dropped(host):
    for message in (FIRST, SECOND):
        host.queues.send(QUEUE, message)
    assert (host.queues.length(QUEUE), host.queues.length(Queue.HEAVY)) == (2, 0)
    assert host.receive() == (b'{"kind":"upload","id":"first","wake":1}', 1)
    assert WakeUp.parse(host.receive()[0]) == SECOND
    host.drop_last()
    assert (host.receive(), host.queues.length(QUEUE)) == (None, 1)


def test_a_delay_is_rounded_up_and_one_below_zero_is_none(host):
    sent_at = host.clock.monotonic()
    host.queues.send(QUEUE, FIRST, delay_seconds=-5)
    host.queues.send(QUEUE, SECOND, delay_seconds=0.1)
    assert WakeUp.parse(host.receive()[0]) == FIRST
    assert WakeUp.parse(host.next_within_a_second()[0]) == SECOND
    assert host.clock.monotonic() - sent_at >= 1


def test_a_message_that_is_not_dropped_comes_again(host):
    host.queues.send(QUEUE, FIRST)
    body, _ = host.receive(hide_seconds=1)
    assert host.next_within_a_second() == (body, 2)


def test_the_head_is_the_first_visible_message_and_its_time_is_in_whole_seconds(host):
    host.queues.send(QUEUE, FIRST, delay_seconds=60)
    assert (host.queues.head_sent_at(QUEUE), host.receive(), host.queues.length(QUEUE)) == (None, None, 1)
    before = host.clock.now().replace(microsecond=0)
    host.queues.send(QUEUE, SECOND)
    head = host.queues.head_sent_at(QUEUE)
    assert before <= head == head.replace(microsecond=0) <= host.clock.now()
    host.receive()
    assert host.queues.head_sent_at(QUEUE) is None
