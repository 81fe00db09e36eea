"""What the Functions host, the network and time do."""

import json

from tests.simulation.actions.registry import action


@action(5)
def deliver_message(simulation, dice):
    if messages := simulation.world.messages():
        message = dice.choice(messages)
        simulation.journal.note(f"  {message.queue} gets {message.body.decode()}")
        _focus_on(simulation, message)
        simulation.world.deliver(message)
    return bool(messages)


@action(1, is_fault=True)
def lose_message(simulation, dice):
    if messages := simulation.world.messages():
        simulation.world.memory.queues.drop(dice.choice(messages))
    return bool(messages)


@action(1, is_fault=True)
def repeat_message(simulation, dice):
    if messages := simulation.world.messages():
        simulation.world.memory.queues.duplicate(dice.choice(messages))
    return bool(messages)


@action(2)
def run_background_work(simulation, dice):
    if work := simulation.world.background_work():
        simulation.world.run_background_work(dice.choice(work))
    return bool(work)


@action(1, is_fault=True)
def lose_background_work(simulation, dice):
    if work := simulation.world.background_work():
        simulation.world.memory.runner.lose(dice.choice(work))
    return bool(work)


@action(3)
def catch_up(simulation, dice):
    world = simulation.world
    has_work = bool(world.background_work() or world.messages())
    for message in world.messages()[:1]:
        _focus_on(simulation, message)
    world.catch_up()
    return has_work


@action(2)
def sweep_after_seconds(simulation, dice):
    simulation.world.pass_time(seconds=dice.choice((1, 30, 30, 100)))
    simulation.world.sweep()
    return True


@action(0.5, runs_alone=True)
def settle(simulation, dice):
    simulation.settle()
    return True


@action(0.8, runs_alone=True)
def let_days_pass(simulation, dice):
    # The sweep runs all the while, so no work waits for days.
    simulation.settle()
    simulation.pass_days(dice.choice((1, 8, 31, 31)))
    return True


def _focus_on(simulation, message):
    """Have a rival's request most likely meet the worker of this message."""
    simulation.focus = simulation.model.uploads.get(json.loads(message.body)["id"], simulation.focus)
