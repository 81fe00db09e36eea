"""`python -m tests.fuzz PARSER`, which `make fuzz` runs: fuzzes one parser with Atheris."""

import argparse
import sys
import traceback
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["shared.formats", "shared.imports"]):
    from tests.fuzz.parsers import PARSERS

LONGEST_INPUT_BYTES, LONGEST_CHECK_SECONDS = 4096, 20


def main():
    arguments = argparse.ArgumentParser(
        "python -m tests.fuzz", description="See docs/how-it-works/fault-run.md."
    )
    arguments.add_argument("parser", choices=PARSERS)
    arguments.add_argument("--seconds", type=int, default=600)
    options = arguments.parse_args()
    parser, folder = PARSERS[options.parser], Path(".airlock/fuzz", options.parser)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(parser.seeds()):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    shortest = {}

    def check(content):
        """Keep the shortest input for each place that fails, and go on, so that one fault hides no other."""
        try:
            parser.check(content)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            finding = folder / f"finding-{Path(place.filename).stem}-{place.lineno}"
            if finding not in shortest:
                print(f"FOUND {finding}\n{traceback.format_exc()}", flush=True)
            shortest[finding] = min(shortest.get(finding, content), content, key=len)
            finding.write_bytes(shortest[finding])

    warnings.simplefilter("ignore")
    limits = {
        "max_total_time": options.seconds,
        "max_len": LONGEST_INPUT_BYTES,
        "timeout": LONGEST_CHECK_SECONDS,
    }
    flags = limits | {"artifact_prefix": f"{folder}/", "verbosity": 0, "print_final_stats": 1}
    atheris.Setup(
        [sys.argv[0], str(folder / "corpus"), *(f"-{name}={value}" for name, value in flags.items())], check
    )
    atheris.Fuzz()


main()
