"""`python -m chaos`: the fault run, or with --break the runs that show that its checker can fail."""

import argparse
import asyncio
import shutil
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from chaos.checks import CHECKS, breaches
from chaos.guards import GUARDS, Guard
from chaos.plan import FULL, Plan
from chaos.run import Evidence, run
from devkit.errors import CommandError
from devkit.terminal import interrupt_on_stop_signal

BREACHES_SHOWN = 10
# A broken guard does harm only if a race or a fault meets it, and no seed fixes their timing.
SEEDS_FOR_A_GUARD = 3

say = partial(print, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m chaos", description="See docs/how-it-works/fault-run.md."
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=Plan.seed,
        help="an odd one uses Azure Speech's protocol, and an even one OpenAI's",
    )
    parser.add_argument(
        "--uploads",
        type=int,
        default=Plan.uploads,
        help="with stories of groups and users in proportion (default: %(default)s)",
    )
    parser.add_argument("--imports", type=int, default=Plan.imports, help="default: %(default)s")
    parser.add_argument(
        "--break",
        dest="guards",
        nargs="*",
        choices=GUARDS,
        metavar="GUARD",
        help=f"break these in turn, or with no name all, each in a short run: {', '.join(GUARDS)}",
    )
    options = parser.parse_args()
    interrupt_on_stop_signal()
    folder = Path(mkdtemp(prefix="airlock-chaos-"))
    say(f"Logs are in {folder}, and are kept if this fails.")
    if options.guards is None:
        share = options.uploads / FULL.uploads
        plan = replace(
            FULL,
            seed=options.seed,
            uploads=options.uploads,
            imports=options.imports,
            groups=round(share * FULL.groups),
            accounts=round(share * FULL.accounts),
        )
        passed = _holds(plan, folder)
    else:
        names = options.guards or GUARDS
        missed = [name for name in names if not _is_caught(name, GUARDS[name], options.seed, folder)]
        passed = not missed
    if passed:
        shutil.rmtree(folder)
    return 0 if passed else 1


def _holds(plan: Plan, folder: Path) -> bool:
    evidence = asyncio.run(run(plan, folder, say))
    _describe(evidence)
    found = breaches(evidence.ledger, evidence.survey)
    say("\nChecks")
    for name in CHECKS:
        say(f"  BROKEN  {name}: {len(found[name])}" if name in found else f"  holds   {name}")
        for breach in found.get(name, [])[:BREACHES_SHOWN]:
            say(f"            {breach}")
    return not found


def _is_caught(name: str, guard: Guard, first_seed: int, folder: Path) -> bool:
    for seed in range(first_seed, first_seed + SEEDS_FOR_A_GUARD):
        logs = folder / name / f"seed-{seed}"
        evidence = asyncio.run(run(replace(guard.plan, seed=seed), logs, broken_guard=name))
        if found := breaches(evidence.ledger, evidence.survey).get(guard.check):
            say(f"caught  {name}, with seed {seed}. '{guard.check}' found {len(found)}, such as: {found[0]}")
            return True
    say(f"MISSED  {name}: '{guard.check}' held for {SEEDS_FOR_A_GUARD} seeds")
    return False


def _describe(evidence: Evidence) -> None:
    ledger, survey = evidence.ledger, evidence.survey
    sections: dict[str, Mapping[str, int]] = {
        "Faults": ledger.faults,
        "Acts": ledger.acts,
        "Uploads at the end, with imported files": Counter(
            each["status"] for each in survey.uploads.values()
        ),
        "Calls to the classifiers": {
            "answered": ledger.paid_calls,
            "counted by the app": survey.counted_calls,
            "sent, and lost on the way": ledger.swallowed_calls,
        },
        "Compared": {
            "downloads": len(ledger.downloads),
            "events": len(ledger.events),
            "blobs": len(survey.blobs),
            "index rows": len(survey.index_keys),
            "entries of history": sum(map(len, survey.histories.values())),
        },
    }
    for title, counts in sections.items():
        say(f"\n{title}")
        for name, count in sorted(counts.items()):
            say(f"  {count:6,}  {name}")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CommandError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
