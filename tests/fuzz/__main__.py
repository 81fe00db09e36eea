"""`python -m tests.fuzz PARSER`, which `make fuzz` runs, has Atheris feed one parser inputs of up to 4 KB.

Airlock leaves decoding to libraries, but reads some structures itself. For any bytes, each of these parsers
must refuse the file or come to an outcome:

  jpeg, png, gif, webp    the code that strips metadata; stripping its copy again must change nothing
  boxes                   the readers of AVIF's boxes and of JPEG XL's header
  cleaners                the cleaners of every picture and drawing, and the code that blanks an MP4
  fragments, raw, lottie  the readers of an MP4's fragments, a raw file's previews and a sticker's JSON
  zip, archive            the readers and writers of ZIP, and of the other archives
  office                  the readers and the editor of an office file's XML
  compound, rtf, records  the walks through DOC, XLS, PPT and MSG, through RTF, and through XLSB and iWork
  metafile                the player of EMF and WMF
  markup                  the readers of HTML, XML and SVG, without the SVG renderer
  markdown                the scanner and the rewriter of links; the places that it finds must not overlap

If an archive or an office file was judged in full, its copy must be too.

A fault prints FOUND with its traceback, and the run goes on. The shortest input for each fault is kept in
.airlock/fuzz/PARSER, beside the corpus that the next run starts from. Add it to tests/fuzz/test_findings.py
with the fix. compound, rtf, records, metafile, fragments, raw and lottie have each been fuzzed for under a
minute so far.
"""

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
        "python -m tests.fuzz", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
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
