"""Time every feature through the command line, the API and the web app, as one Markdown table.

    python -m benchmarks.speed DATA [--size SIZE ...] [--only FEATURE ...] [--quick]
        [--targets] [--earlier SRC] [--peer PYTHON]

Command  The whole process, start-up included. Rows with a target are the median of three or more.
API      The first call of wetread.FUNCTION in a fresh process, once its module is imported. Loading
         models, reading, writing and whatever the call itself imports are included.
Web      From the first request to the result, on a `wetread serve` that has shown one page: upload,
         the worker's start and the page are included. Quick pages give the median request.
MB       The peak of resident memory summed over all processes, so shared libraries count in each.

Processor seconds are in brackets. They and memory are sampled, so may fall a little short;
a PACS's own work is not counted.
A blank cell is an interface that lacks the feature, or one that --quick or --targets leaves out.
`push` and `pull` need Orthanc with its DICOMweb plugin. All sizes need 8 GB of memory.
With --targets, `--size usual` leaves out only the evaluation of 10,000 reports, the longest row.
The exit status is 1 if a row failed; a missed target is only shown.
"""

import argparse
import compileall
import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import wetread
from benchmarks.speed.features import FEATURES, WITH_ANTSPYX, WITH_EARLIER
from benchmarks.speed.inputs import SIX, Inputs
from benchmarks.speed.timing import Usage

SIZES = ("small", "usual", "large")
INTERFACES = {"command": "Command", "api": "API", "web": "Web"}
FAST = "times as fast"
"""Targets in this unit are lower bounds, and the others upper bounds."""


def print_row(name, size, cells=("",) * 6, note=""):
    note = " ".join(note.replace("|", "/").split())
    print(f"| {' | '.join([name, size, *cells, note])} |", flush=True)


def figure(seconds):
    return f"{seconds:.{3 if seconds < 0.1 else 2 if seconds < 10 else 1}f}"


def run_row(feature, value, interfaces, inputs):
    """Print it, and return the usage of each of these interfaces, or "failed"."""
    outcomes, cells, notes = {}, [], []
    for interface, title in INTERFACES.items():
        run = getattr(feature, interface) if interface in interfaces else None
        try:
            outcome = run(inputs, value) if run else ""
        except Exception as error:
            outcome = "failed"
            notes.append(f"{title} failed with {type(error).__name__}: {str(error)[:300]}")
        if isinstance(outcome, Usage):
            cells += [
                f"{figure(outcome.seconds)} ({figure(outcome.cpu)})",
                f"{outcome.megabytes:,.0f}",
            ]
            notes += filter(None, [outcome.note])
        else:
            cells += [outcome, ""]
        outcomes[feature.name, value, interface] = outcome
    unit = feature.unit.replace("ies", "y").removesuffix("s") if value == 1 else feature.unit
    amount = f"{value:,} {unit}" if unit else value
    print_row(feature.name, amount and f"{feature.sizes[value]}: {amount}", cells, ". ".join(notes))
    return outcomes


def targets(usages):
    """Each one's name, its measure of the usages by feature, size and interface, and its bounds."""

    def seconds(name, value="", interface="command"):
        return usages[name, value, interface].seconds

    def study():
        return seconds("diagnose", SIX)

    def paper():
        networks = seconds("peer for diagnose, the paper's three U-Nets", SIX, "api")
        return (seconds("peer for diagnose, antspyx", SIX) + networks) / study()

    def faster(peer, name, value, interface="command"):
        return lambda: seconds(f"peer for {name}, {peer}", value, interface) / seconds(name, value)

    def on_the_web(name, value):
        return lambda: seconds(name, value, "web") / seconds(name, value)

    def dicom():
        return seconds("diagnose, DICOM", SIX)

    earlier, browser = "the earlier release", "a changed feature, in the browser"
    return [
        ("six sequences with the page", study, "s", [10, 5]),
        ("its memory", lambda: usages["diagnose", SIX, "command"].megabytes / 1024, "GB", [1.5]),
        ("against the paper's route", paper, FAST, [25]),
        ("against 0.2.0", faster(earlier, "diagnose", SIX), FAST, [1.2, 2]),
        ("a pair of studies", lambda: seconds("changes", SIX) / study(), "times one study", [2]),
        ("each study of the demo", lambda: seconds("demo") / 2 / study(), "times one study", [1.3]),
        ("from DICOM", lambda: dicom() - study(), "s more", [3]),
        ("DICOM on the web", on_the_web("diagnose, DICOM", SIX), "times the command", [1.2]),
        ("export dicom", lambda: seconds("export dicom", SIX) / dicom(), "of its diagnosis", [0.5]),
        (
            "100,000 reports against scikit-learn",
            faster("scikit-learn", "label", 100_000, "api"),
            FAST,
            [1, 2],
        ),
        ("their import on the web", on_the_web("label", 100_000), "times the command", [3]),
        ("evaluating 50 reports", lambda: seconds("evaluate labels", 50), "s", [3]),
        ("that against 0.2.0", faster(earlier, "evaluate labels", 50), FAST, [5]),
        ("10,000 of them", lambda: seconds("evaluate labels", 10_000) / 60, "min", [10]),
        ("a changed feature", lambda: 1000 * seconds(browser, interface="web"), "ms", [50]),
        ("--help", lambda: seconds("--help"), "s", [0.3]),
        ("one report", lambda: seconds("label, one report"), "s", [1]),
    ]


def behind_targets():
    """The feature, size and interface of each timing that a target needs."""
    looked_up = defaultdict(lambda: Usage(seconds=1))
    for _, measure, _, _ in targets(looked_up):
        measure()
    return set(looked_up)


def print_targets(outcomes):
    usages = {key: outcome for key, outcome in outcomes.items() if isinstance(outcome, Usage)}
    for name, measure, unit, bounds in targets(usages):
        value = None
        with suppress(KeyError):
            value = measure()
        for bound in bounds:
            verdict = "not measured"
            if value is not None:
                is_met = value >= bound if unit == FAST else value <= bound
                verdict = f"{'met' if is_met else 'MISSED'}: {value:.2f} {unit}"
            print_row(f"target: {name}", f"{bound} {unit}", note=verdict)


def is_named(feature, names):
    """`train` names each training, and `label` also its peer."""
    name = feature.name.removeprefix("peer for ").lstrip("-").lower()
    return any(f"{name} ".startswith((f"{each} ", f"{each},")) for each in map(str.lower, names))


def rows(features, asked):
    """The feature, the size's value and the interfaces of each row that was asked for."""
    needed = behind_targets()
    for feature in features:
        if asked.only and not is_named(feature, asked.only):
            continue
        for value, size in feature.sizes.items():
            interfaces = set(INTERFACES)
            if asked.quick and feature.command:
                interfaces.remove("api")
            if asked.targets:
                interfaces = {each for each in interfaces if (feature.name, value, each) in needed}
            if interfaces and size in ("any", *asked.size):
                yield feature, value, interfaces


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument(
        "--only", nargs="+", metavar="FEATURE", help="as in: help train 'room MLLP'"
    )
    parser.add_argument("--quick", action="store_true", help="one run, and no API beside a command")
    parser.add_argument("--targets", action="store_true", help="only what a target needs")
    parser.add_argument("--earlier", type=os.path.abspath, help="the src folder of release 0.2.0")
    parser.add_argument("--peer", type=os.path.abspath, help="a Python that has antspyx")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="new by default")
    asked = parser.parse_args()
    features = FEATURES + (WITH_EARLIER if asked.earlier else [])
    features += WITH_ANTSPYX if asked.peer else []
    if unknown := [n for n in asked.only or () if not any(is_named(f, [n]) for f in features)]:
        parser.error(f"there is no feature {', '.join(unknown)}")
    if not (asked.data / "studies" / SIX).is_dir():
        parser.error(f"{asked.data} has no studies/{SIX}")
    os.environ["no_proxy"] = "127.0.0.1"
    for source in filter(None, [Path(wetread.__file__).parent, asked.earlier]):
        compileall.compile_dir(source, quiet=1)  # as pip does when it installs

    start, outcomes = time.perf_counter(), {}
    titles = [title for name in INTERFACES.values() for title in (f"{name}, s (CPU)", "MB")]
    print_row("Feature", "Size", titles, "Notes")
    print_row("---", "---", ["---:"] * 6, "---")
    with tempfile.TemporaryDirectory() as folder:
        peers, repeats = (asked.peer, asked.earlier), 1 if asked.quick else 3
        inputs = Inputs(asked.data.resolve(), Path(folder), asked.seed, *peers, repeats)
        with inputs.servers:
            for row in rows(features, asked):
                outcomes |= run_row(*row, inputs)
    print_targets(outcomes)
    failed = list(outcomes.values()).count("failed")
    print(f"\nSeed {asked.seed}; {(time.perf_counter() - start) / 60:.1f} min; {failed} failed.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
