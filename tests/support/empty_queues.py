"""Spares Azurite the polls of queues that are known to be empty.

An app in a test's process polls ten times a second, so that no test waits for a poll. Nearly all of those
polls would find nothing, and each costs as much as any other call.
"""

import time
from collections import defaultdict

from azure.storage.queue import QueueClient

from devkit.host.queues import QueueListener

# Only this process's messages are known, so every queue is still polled this often.
SECONDS_BETWEEN_BLIND_POLLS = 3


def skip_polls_of_empty_queues(monkeypatch):
    send, delete, receive = QueueClient.send_message, QueueClient.delete_message, QueueListener._receive
    message_ids, polled_at = defaultdict(set), {}

    def send_and_note(queue, *arguments, **options):
        message = send(queue, *arguments, **options)
        message_ids[queue.url].add(message.id)
        return message

    def delete_and_forget(queue, message, *arguments, **options):
        delete(queue, message, *arguments, **options)
        message_ids[queue.url].discard(message.id)

    def receive_unless_empty(listener):
        url, now = listener.queue.url, time.monotonic()
        if not message_ids[url] and now - polled_at.setdefault(url, now) < SECONDS_BETWEEN_BLIND_POLLS:
            return []
        polled_at[url] = now
        return receive(listener)

    monkeypatch.setattr(QueueClient, "send_message", send_and_note)
    monkeypatch.setattr(QueueClient, "delete_message", delete_and_forget)
    monkeypatch.setattr(QueueListener, "_receive", receive_unless_empty)
