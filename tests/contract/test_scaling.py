"""Waiting videos bring instances, by a small model of Azure's scaler and of the host's queue trigger."""

import math
from collections import deque
from dataclasses import dataclass, field

import pytest

from devkit.clips import still_video
from devkit.host import APP_ROOT
from devkit.host.config import load_config
from shared import wiring
from shared.formats.sandbox import pool
from shared.pipeline import scaling
from shared.resources import Queue
from tests.support.users import User

HOST = load_config(APP_ROOT, {}).queues
CLIP_SECONDS, COLD_START_SECONDS = 50, 10
# Microsoft's published pace for triggers other than HTTP: up to four new instances, every 30 seconds.
SCALING_SECONDS, INSTANCES_AT_A_TIME = 30, 4


@dataclass
class Instance:
    ready_at: int
    # The messages that wait for a turn, each with the time at which it gives way.
    held: list = field(default_factory=list)
    # The seconds of its one core that each clip at work still needs.
    working: dict = field(default_factory=dict)


class Flex:
    """A message is a clip and its wake number."""

    def __init__(self, owners):
        self.owners, self.wakes, self.unclaimed = owners, [0] * len(owners), set(range(len(owners)))
        self.visible, self.instances = deque((clip, 0) for clip in range(len(owners))), []

    def length(self, _=None):
        return len(self.visible) + sum(len(each.held) + len(each.working) for each in self.instances)

    def send(self, _, message):
        self.visible.append(message)

    def seconds_to_finish(self):
        now = 0
        while self.unclaimed or any(each.working for each in self.instances):
            if now % SCALING_SECONDS == 0 and self.visible:
                missing = math.ceil(self.length() / (HOST.batch_size + HOST.threshold)) - len(self.instances)
                self.instances += [
                    Instance(now + COLD_START_SECONDS) for _ in range(min(missing, INSTANCES_AT_A_TIME))
                ]
            for instance in self.instances:
                if now >= instance.ready_at:
                    self._work_for_a_second(instance, now)
            now += 1
        return now

    def _work_for_a_second(self, instance, now):
        self._take_turns(instance, now)
        while self.visible and len(instance.held) + len(instance.working) <= HOST.threshold:
            batch = [self.visible.popleft() for _ in range(min(HOST.batch_size, len(self.visible)))]
            instance.held += [
                (each, now + pool.LONGEST_WAIT_FOR_A_SLOT_SECONDS) for each in batch if self._is_live(each)
            ]
            self._take_turns(instance, now)
        share = 1 / max(1, len(instance.working))
        instance.working = {clip: left - share for clip, left in instance.working.items() if left > share}

    def _take_turns(self, instance, now):
        held, instance.held = instance.held, []
        for (clip, wake), gives_way_at in held:
            owners_at_work = [self.owners[each] for each in instance.working]
            if len(owners_at_work) < pool.SLOTS_FOR_ONE_OWNER and self.owners[clip] not in owners_at_work:
                if self._is_live((clip, wake)):
                    self.unclaimed.remove(clip)
                    instance.working[clip] = CLIP_SECONDS
            elif now < gives_way_at:
                instance.held.append(((clip, wake), gives_way_at))
            elif self._is_live((clip, wake)):
                self.wakes[clip] += 1
                self.send(Queue.HEAVY, (clip, wake + 1))
                scaling.ask_for_an_instance(self, Queue.HEAVY, (clip, wake + 1))

    def _is_live(self, message):
        clip, wake = message
        return clip in self.unclaimed and self.wakes[clip] == wake


@pytest.mark.parametrize("owners", [["ada"] * 24, list(range(24))], ids=["one owner", "24 owners"])
def test_24_clips_end_within_four_times_the_time_of_one(owners, monkeypatch):
    alone, together = Flex(["ada"]).seconds_to_finish(), Flex(owners).seconds_to_finish()
    assert together <= 4 * alone, (together, alone)

    monkeypatch.setattr(scaling, "MOST_INSTANCES_ASKED_FOR", 0)
    assert Flex(owners).seconds_to_finish() >= 24 * CLIP_SECONDS


def test_a_video_that_is_turned_away_counts_for_an_instance_and_is_judged_once(
    start_app, backstage, monkeypatch
):
    monkeypatch.setattr(pool, "LONGEST_WAIT_FOR_A_SLOT_SECONDS", 0)
    owner = User(app := start_app(disable=["moderate", "moderate_heavy", "blob_arrived"]))
    upload = owner.complete(owner.send(still_video(1), "clip.mp4"))
    app.host.run("moderate", *backstage.take_messages(Queue.MODERATION))
    [message] = backstage.take_messages(Queue.HEAVY)
    with wiring.services().pipelines.heavy.turns.take(owner.sub):
        app.host.run("moderate_heavy", message)

    messages = backstage.take_messages(Queue.HEAVY)
    assert len(messages) == HOST.batch_size + HOST.threshold
    for each in messages:
        app.host.run("moderate_heavy", each)
    assert (owner.read(upload)["status"], app.emulator.counts().paid) == ("approved", 1)
    assert backstage.queue_length(Queue.HEAVY) == 0
