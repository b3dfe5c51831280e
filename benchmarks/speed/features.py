"""The rows of the table: each feature's sizes, and how each interface is asked to do it."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

import wetread
from benchmarks.speed import web
from benchmarks.speed.inputs import COHORT, ENLARGED, SIX, STRIPPED, VENDOR
from benchmarks.speed.pacs import empty_pacs, pacs_with
from benchmarks.speed.timing import WETREAD, Usage, fresh_call, whole_process
from wetread.formats.nifti import write_volume
from wetread.formats.template import read_template

STEPS = 3
MOST_IMPORTED = 100_000
"""A million reports would add about ten minutes."""


class Feature(NamedTuple):
    """Each interface takes the inputs and a key of `sizes`, and returns a Usage."""

    name: str
    sizes: dict
    """A count or a study's name, with its size. What has one size is run at every size."""
    unit: str = ""
    command: Callable | None = None
    api: Callable | None = None
    web: Callable | None = None


def given(*arguments, **options):
    return arguments, options


def _as_flag(key, value):
    flag = f"--{key.replace('_', '-')}"
    if value is True:
        return [flag]
    return [flag, *value] if isinstance(value, list) else [flag, value]


def feature(name, sizes, unit, arguments, web=None, thrice=None):
    """The command that `name` starts with, and the function of that name, on the same arguments.

    `thrice` is the key of `sizes` that has a target, where the command gives the median of three.
    """
    words = name.partition(",")[0]

    def command(inputs, size):
        values, options = arguments(inputs, size)
        flags = [part for option in options.items() for part in _as_flag(*option)]
        repeats = inputs.repeats if size == thrice else 1
        return whole_process(*WETREAD, *words.split(), *values, *flags, repeats=repeats)

    def api(inputs, size):
        return fresh_call(
            "api", words.replace(" ", "_").replace("-", "_"), *arguments(inputs, size)
        )

    return Feature(name, sizes, unit, command, api, web)


def tenfold(small, usual):
    return {small: "small", usual: "usual", 10 * usual: "large"}


def _hourly(count, seconds):
    return f"{3600 * count / seconds:,.0f} an hour"


def _batch(inputs, count):
    with tempfile.TemporaryDirectory() as output:
        line = [*WETREAD, "batch", inputs.cohort(count), "-o", output]
        usage, again = whole_process(*line), whole_process(*line)
        results = Path(output, "case0"), inputs.diagnosed(inputs.study(COHORT[0]))[0]
        if len({(folder / "result.json").read_bytes() for folder in results}) > 1:
            raise RuntimeError("its result differs from that of diagnose")
    peaks = ", ".join(f"{part.max():.0f}" for part in np.array_split(usage.memory, 4))
    hourly = _hourly(count, usage.seconds)
    return replace(usage, note=f"{hourly}; by quarter {peaks} MB; a rerun {again.seconds:.1f} s")


def _loop(inputs, count):
    runs = [inputs.diagnosed(inputs.study(name))[1] for name in COHORT[:count]]
    seconds, cpu = sum(run.seconds for run in runs), sum(run.cpu for run in runs)
    return Usage(seconds, cpu, [run.megabytes for run in runs], _hourly(count, seconds))


def _pull(inputs, name):
    url, uid = pacs_with(inputs, inputs.dicom(name))
    return given(url, uid=uid, output="out")


def _import(inputs, count):
    if count > MOST_IMPORTED:
        return "not run: too long"
    return web.import_reports(inputs, count)


def _cohort(inputs, count):
    asked = {"where": "subdural = 'present'", "first_per_patient": True, "pseudonymize": "a.key"}
    return given(inputs.export("csv", count), output="out.csv", **asked)


def _label_from(title, kind):
    def arguments(inputs, count):
        return given(inputs.export(kind, count), output="out.csv")

    return feature(f"label, from {title}", STORED, "reports", arguments)


def _earlier(inputs, *arguments, repeats=1):
    """The command of the release that --earlier names."""
    line = ["env", f"PYTHONPATH={inputs.earlier}", *WETREAD, *arguments]
    return whole_process(*line, repeats=repeats)


def _antspyx(inputs, output, *scans):
    write_volume(read_template(), template := inputs.folder / "template.nii")
    script = Path(__file__).resolve().with_name("mri_peer.py")
    atlas = inputs.data / "atlas/deepgray_bigbrain.nii.gz"
    return whole_process(inputs.antspyx, script, template, atlas, output, *scans)


def _antspyx_anatomy(inputs, name):
    scan, found = inputs.study(name), inputs.folder / "antspyx.nii.gz"
    usage, drawn = _antspyx(inputs, found, scan), scan.with_name("deepgray.nii.gz")
    theirs, ours = (
        fmean(score.dice for score in wetread.evaluate_masks(masks, drawn))
        for masks in (found, inputs.outlined())
    )
    return replace(usage, note=f"N4 and SyN. Its Dice is {theirs:.2f}, and ours {ours:.2f}")


def _antspyx_study(inputs, name):
    scans = [
        inputs.study(name) / f"{s}.nii.gz" for s in ("t1", "t1c", "flair", "swi", "dwi", "adc")
    ]
    usage = _antspyx(inputs, "regions.nii.gz", *scans)
    return replace(usage, note="N4, SyN, Atropos and five rigid fits")


ONE = {"": "any"}
STUDIES = {"ms_raw_19": "small", SIX: "usual", ENLARGED: "large"}
DICOM = {VENDOR: "small", SIX: "usual", ENLARGED: "large"}
HEADS = {"stroke_0002": "small", "head_mne": "usual", STRIPPED: "usual", ENLARGED: "large"}
REPORTS, STORED = tenfold(10_000, 100_000), tenfold(1000, 10_000)
LABELLED, KNOWN = tenfold(50, 200), tenfold(20, 200)

# fmt: off
FEATURES = [
    Feature("--help", ONE, command=lambda i, _: whole_process(*WETREAD, "--help", repeats=5)),
    feature("demo", ONE, "", lambda i, _: given(output="out"), web.demo),
    feature("diagnose", {"ms_raw_19": "small", "ms_raw_01": "usual"} | STUDIES, "",
            lambda i, name: given(i.study(name), output="out"),
            lambda i, name: web.diagnose(i.study(name)), thrice=SIX),
    Feature("diagnose, its detectors alone", {SIX: "usual"},
            api=lambda i, name: fresh_call("detectors", i.study(name))),
    feature("diagnose, DICOM", DICOM, "",
            lambda i, name: given(i.dicom(name), output="out"),
            lambda i, name: web.diagnose(i.dicom(name)), thrice=SIX),
    feature("diagnose, DICOM zip", {SIX: "usual"}, "",
            lambda i, name: given(i.zipped(name), output="out"),
            lambda i, name: web.diagnose(i.zipped(name).parent)),
    feature("changes", {"ms_raw_19": "small", "ms_raw_01": "usual"} | STUDIES, "",
            lambda i, name: given(i.study(name), i.follow_up(name), output="out"),
            lambda i, name: web.changes(i.study(name), i.follow_up(name)), thrice=SIX),
    feature("anatomy", HEADS, "", lambda i, name: given(i.study(name), output="out")),
    feature("series", DICOM, "", lambda i, name: given(i.dicom(name))),
    feature("export dicom", DICOM, "",
            lambda i, name: given(i.dicom(name), i.diagnosed(i.dicom(name))[0], output="out"),
            )._replace(command=lambda i, name: i.exported(name)[1]),
    feature("push", DICOM, "", lambda i, name: given(empty_pacs(i), i.exported(name)[0])),
    feature("pull", DICOM, "", _pull),
    feature("batch", tenfold(1, 4), "studies",
            lambda i, n: given(i.cohort(n), output="out"))._replace(command=_batch),

    feature("differential, one case", ONE, "",
            lambda i, _: given(flair="increased", thalamus="yes"), web.differential),
    feature("differential", tenfold(100, 10_000), "cases",
            lambda i, n: given(i.cases(n), output="out.csv")),
    feature("differential, one case in words", ONE, "",
            lambda i, _: given(text=next(i.case_texts)), web.differential_from_words),
    Feature("a changed feature, in the browser", ONE, web=web.changed_feature),
    feature("differential, from words", tenfold(100, 1000), "cases",
            lambda i, n: given(i.told_cases(n), output="out.csv")),
    Feature("differential, in memory", {100_000: "large"}, "cases",
            api=lambda i, n: fresh_call("rank_in_memory", i.cases(n))),
    Feature("differential, naive Bayes", {1000: "usual"}, "cases",
            api=lambda i, n: fresh_call("naive_bayes", i.cases(n))),
    feature("table", ONE, "", lambda i, _: given(output="out.xlsx")),
    feature("thresholds", ONE, "", lambda i, _: given(output="out.toml")),

    feature("label, one report", ONE, "",
            lambda i, _: given(i.reports(1), output="out.csv"), web.label_one, thrice=""),
    feature("label", REPORTS, "reports",
            lambda i, n: given(i.reports(n), output="out.csv"), _import, thrice=100_000),
    feature("label, one process", {100_000: "large"}, "reports",
            lambda i, n: given(i.reports(n), output="out.csv", workers=1)),
    _label_from("XLSX", "xlsx"), _label_from("Parquet", "parquet"), _label_from("HL7", "hl7"),
    _label_from("FHIR", "ndjson"), _label_from("text files", "folder"),
    Feature("label, a data frame", STORED, "reports",
            api=lambda i, n: fresh_call("label_frame", i.reports(n))),
    feature("label, to XLSX with evidence", STORED, "reports",
            lambda i, n: given(i.reports(n), output="out.xlsx", evidence=True)),
    feature("label, to a page", tenfold(100, 1000), "reports",
            lambda i, n: given(i.reports(n), output="out.html")),
    feature("label, explained", tenfold(10, 100), "reports",
            lambda i, n: given(i.reports(n), output="out.csv", explain=True)),
    feature("label, a pseudonymized cohort", STORED, "reports", _cohort),
    feature("label, by a model of one's own", STORED, "reports",
            lambda i, n: given(i.reports(n), output="out.csv", model=i.labeler())),
    feature("batch-label", REPORTS, "reports",
            lambda i, n: given(i.reports(n), output="out.parquet")),
    feature("find", STORED, "reports", lambda i, n: given(i.reports(n), output="out.csv")),
    feature("prioritize", STORED, "studies",
            lambda i, n: given(i.probabilities(n), output="out.csv")),
    feature("export labels, HL7", tenfold(100, 1000), "reports",
            lambda i, n: given(i.labels(n), output="out.hl7")),
    feature("export labels, FHIR", tenfold(100, 1000), "reports",
            lambda i, n: given(i.labels(n), output="out.ndjson")),

    feature("evaluate differential", KNOWN, "cases",
            lambda i, n: given(i.cases(n), readers=[i.readers(n)], output="out")),
    feature("evaluate features", KNOWN, "studies",
            lambda i, n: given(i.results(n), i.read_features(n), output="out.csv")),
    feature("evaluate masks", tenfold(1, 2), "pairs",
            lambda i, n: given(*i.mask_pairs(n), output="out.csv")),
    feature("evaluate labels", {20: "small", 50: "usual", 10_000: "large"}, "reports",
            lambda i, n: given(i.labelled_reports(n), output="out"), thrice=50),
    feature("train differential", KNOWN, "cases", lambda i, n: given(i.cases(n), output="out.csv")),
    feature("train thresholds", tenfold(20, 100), "studies",
            lambda i, n: given(i.results(n), i.read_features(n), output="out.toml")),
    feature("train labeler", LABELLED, "reports",
            lambda i, n: given(i.labelled_reports(n), output="out.npz"), web.train_labeler),
    feature(f"train lesions, {STEPS} steps", tenfold(1, 2), "studies",
            lambda i, n: given(i.masked_studies(n), output="out", steps=STEPS)),
    feature(f"train anatomy, {STEPS} steps", tenfold(1, 2), "heads",
            lambda i, n: given(i.labelmaps(n), output="out", steps=STEPS)),

    Feature("room import", STORED, "reports", web=web.import_reports),
    Feature("room start", STORED, "reports", web=web.start),
    Feature("room worklist", STORED, "reports", web=web.worklist),
    Feature("room search", STORED, "reports", web=web.search),
    Feature("room search, during a diagnosis", STORED, "reports", web=web.while_diagnosing),
    Feature("room re-rank", STORED, "reports", web=web.rerank),
    Feature("room delete", STORED, "reports", web=web.delete_case),
    Feature("room export", LABELLED, "reviews", web=web.export),
    Feature("room adopt", STORED, "reports", web=web.adopt),
    Feature("room C-STORE", DICOM, web=lambda i, name: web.c_store(i.dicom(name))),
    Feature("room MLLP", tenfold(100, 1000), "messages", web=web.mllp),

    Feature("peer for batch, a loop over diagnose", {len(COHORT): "usual"}, "studies", _loop),
    Feature("peer for differential, pgmpy", {1000: "usual"}, "cases",
            api=lambda i, n: fresh_call("pgmpy", i.cases(n))),
    Feature("peer for label, scikit-learn", {10_000: "small", 100_000: "usual"}, "reports",
            api=lambda i, n: fresh_call("scikit_learn", i.reports(n))),
]
WITH_EARLIER = [
    Feature("peer for diagnose, the earlier release", {SIX: "usual"}, command=lambda i, name:
            _earlier(i, "diagnose", i.study(name), "-o", "out", repeats=i.repeats)),
    Feature("peer for label, the earlier release", {100_000: "usual"}, "reports",
            lambda i, n: _earlier(i, "label", i.reports(n), "-o", "out.csv")),
    Feature("peer for evaluate labels, the earlier release", {50: "usual"}, "reports",
            lambda i, n: _earlier(i, "evaluate", "labels", i.labelled_reports(n), "-o", "out")),
]
WITH_ANTSPYX = [
    Feature("peer for anatomy, antspyx", {STRIPPED: "usual"}, command=_antspyx_anatomy),
    Feature("peer for diagnose, antspyx", {SIX: "usual"}, command=_antspyx_study),
    Feature("peer for diagnose, the paper's three U-Nets", {SIX: "usual"},
            api=lambda i, name: fresh_call("papers_networks", i.study(name))),
]
# fmt: on
