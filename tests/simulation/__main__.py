"""Runs the simulation for as long as is asked, with a plain seeded driver. `make simulate` starts it."""

import argparse
import gc
import os
import sys
import time
import traceback
from collections import Counter
from multiprocessing import Pool
from random import Random
from typing import NamedTuple

from tests.simulation.faults import RivalFailed
from tests.simulation.guards import GUARDS
from tests.simulation.journal import Breach
from tests.simulation.simulation import started

STEPS_IN_A_RUN = 100
RUNS_BETWEEN_REPORTS = 200
MOST_STEPS_FOR_A_GUARD = 100_000


class Result(NamedTuple):
    seed: int
    steps: int
    lines: list[str]
    broken_check: str | None = None


def run(seed, steps=STEPS_IN_A_RUN):
    dice = Random(f"steps {seed}")
    with started(seed) as simulation:
        lines = simulation.journal.lines
        try:
            for _ in range(steps):
                simulation.step(dice)
            simulation.finish()
        except Breach as breach:
            return Result(seed, simulation.steps, [*lines, f"BROKEN: {breach}"], breach.check)
        except (Exception, RivalFailed):
            return Result(seed, simulation.steps, [*lines, traceback.format_exc()], "nothing raises")
    return Result(seed, steps, lines)


def results(steps, first_seed=1, processes=1):
    seeds = range(first_seed, first_seed + -(-steps // STEPS_IN_A_RUN))
    if processes == 1:
        yield from map(run, seeds)
    else:
        with Pool(processes) as pool:
            yield from pool.imap(run, seeds)


def first_breach_without(guard, steps, first_seed=1):
    """Return the first run that breaks a check while a guard is gone, with the steps of all runs so far."""
    taken = 0
    with GUARDS[guard].removed():
        for result in results(steps, first_seed):
            taken += result.steps
            if result.broken_check:
                return result._replace(steps=taken)
    return None


def remove_each_guard(options):
    """Print how each guard's removal is noticed, and return whether all are."""
    are_all_noticed = True
    for guard in GUARDS:
        found = first_breach_without(guard, min(options.steps, MOST_STEPS_FOR_A_GUARD), options.seed)
        # A run that breaks with the guard in place shows nothing about the guard.
        if found and not run(found.seed).broken_check:
            print(
                f"{guard}: step {found.steps:,} (seed {found.seed}) broke: {found.broken_check}", flush=True
            )
        else:
            print(f"{guard}: ITS REMOVAL WAS NOT SHOWN TO BE NOTICED", flush=True)
            are_all_noticed = False
    return are_all_noticed


def search(options):
    """Print the first run that breaks a check, and return whether there is none."""
    began, steps, broken = time.monotonic(), 0, Counter()
    for count, result in enumerate(results(options.steps, options.seed, options.processes), 1):
        steps += result.steps
        if count % RUNS_BETWEEN_REPORTS == 0:
            print(f"{steps:,} steps so far, up to seed {result.seed}", flush=True)
        if result.broken_check is None:
            continue
        broken[result.broken_check] += 1
        print(*result.lines[-1 if options.keep_going else 0 :], sep="\n")
        print(f"To repeat it: make simulate ARGS='--seed {result.seed} --steps 1'\n", flush=True)
        if not options.keep_going:
            break
    for check, runs in broken.most_common():
        print(f"{runs:6} runs broke: {check}")
    print(f"{steps:,} steps, {steps / (time.monotonic() - began):.0f} a second")
    return not broken


def main():
    parser = argparse.ArgumentParser(prog="make simulate", description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000, help="in all, rounded up to whole runs")
    parser.add_argument("--seed", type=int, default=1, help="of the first run; each later run adds one")
    parser.add_argument("--processes", type=int, default=os.cpu_count(), help="by default, one a core")
    parser.add_argument("--keep-going", action="store_true", help="go on after a run that breaks a check")
    parser.add_argument("--guards", action="store_true", help="remove each guard, and expect a broken check")
    options = parser.parse_args()

    # Otherwise each full collection walks every imported module again.
    gc.freeze()
    gc.set_threshold(50_000)
    return 0 if (remove_each_guard if options.guards else search)(options) else 1


if __name__ == "__main__":
    sys.exit(main())
