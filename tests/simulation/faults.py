"""What can go wrong during a step. Each fault is a hook that sees every call of every gateway."""

from contextvars import Context

from tests.simulation.world import Killed

_GATEWAYS = ("records", "blobs", "queues", "centrifugo", "webhook", "content_safety", "transcription")


class RivalFailed(BaseException):
    """Carries an error of the simulation's own past the app, which would catch it."""


def fail_one_call(simulation, dice):
    is_due = _countdown(dice)

    def hook(call, phase):
        if is_due():
            simulation.journal.note(f"  ! {call.gateway}.{call.method} fails {phase} it takes effect")
            raise call.outage(phase)

    return hook


def fail_one_service(simulation, dice):
    gateway, failing_phase = dice.choice(_GATEWAYS), dice.choice(("before", "before", "after"))
    calls_left = dice.randrange(8)

    def hook(call, phase):
        nonlocal calls_left
        if (call.gateway, phase) == (gateway, failing_phase) and (calls_left := calls_left - 1) < 0:
            simulation.journal.note(f"  ! {gateway}.{call.method} fails {phase} it takes effect")
            raise call.outage(phase)

    return hook


def slow_down(simulation, dice):
    seconds = dice.choice((0.3, 2, 5))
    simulation.journal.note(f"  ! every call takes {seconds} s")
    return lambda call, phase: simulation.world.pass_time(seconds=seconds / 2)


def kill_instance(simulation, dice):
    is_due, world, victim = _countdown(dice), simulation.world, None

    def hook(call, phase):
        nonlocal victim
        if is_due():
            simulation.journal.note(f"  ! the instance dies {phase} {call.gateway}.{call.method}")
            victim = world.instance
        # Its `finally` blocks still run, and must have no effect.
        if victim is world.instance:
            raise Killed

    return hook


def race(simulation, dice):
    is_due, world = _countdown(dice), simulation.world

    def hook(call, phase):
        if not is_due():
            return
        simulation.journal.note(f"  ! {phase} {call.gateway}.{call.method}, the other instance cuts in")
        world.claim_background_work()
        world.current ^= 1
        try:
            world.pass_time(seconds=dice.choice((0, 0, 0, 70)))
            Context().run(simulation.act_as_rival, dice)
        except Exception as error:
            raise RivalFailed from error
        finally:
            world.current ^= 1
        simulation.journal.note("  ! the first instance goes on")

    return hook


def _countdown(dice):
    """Return a function that is true once. Most steps make few calls, and some make a hundred."""
    left = dice.randrange(dice.choice((6, 20, 60)))

    def is_due():
        nonlocal left
        left -= 1
        return left == -1

    return is_due


FAULTS = (fail_one_call, fail_one_call, fail_one_service, slow_down, kill_instance, race, race, race)
