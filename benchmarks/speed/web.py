"""What is timed in the web app. Each timing has a server of its own, started beforehand."""

import re
import shutil
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
import psutil
from hl7.client import MLLPClient
from pydicom import dcmread
from pynetdicom import AE, build_context

from benchmarks import room as web
from benchmarks.speed.calls import read_rows
from benchmarks.speed.inputs import SIX, accession, files_in, once
from benchmarks.speed.reports import hl7_message
from benchmarks.speed.timing import watch
from wetread.core.features import IMAGING_STATES
from wetread.core.reports import FINDINGS
from wetread.room.web.guard import REQUESTS_PER_SECOND

_REQUESTS = 60


@contextmanager
def _watched(room=None):
    """A client, and the usage of a server on that room or on an empty one."""
    with (
        tempfile.TemporaryDirectory() as empty,
        web.server(room or empty) as (process, http, _),
        watch(process) as usage,
    ):
        yield http, usage


def _seconds(request):
    start = time.perf_counter()
    request()
    return time.perf_counter() - start


def _per_request(usage, times):
    """The slowest kind's median, with each kind's median and 95th percentile in the note."""
    spread = {kind: np.percentile(seconds, [50, 95]) for kind, seconds in times.items()}
    note = "; ".join(f"{kind} {1000 * a:.0f}, {1000 * b:.0f}" for kind, (a, b) in spread.items())
    return replace(
        usage,
        seconds=max(median for median, _ in spread.values()),
        cpu=usage.cpu / sum(map(len, times.values())),
        note=f"Median and 95th percentile in ms: {note}",
    )


def _latency(room, requests):
    with _watched(room) as (http, usage):
        times = {
            kind: [_seconds(partial(request, http)) for _ in range(_REQUESTS)]
            for kind, request in requests.items()
        }
    return _per_request(usage, times)


def demo(inputs, _):
    with _watched() as (http, usage):
        web.run_job(http, "/api/demo")
        web.show_case(http, f"/cases/{http.get('/api/cases').json()[0]['id']}")
    return usage


def diagnose(study):
    files = files_in(study)
    with _watched() as (http, usage):
        web.diagnose(http, files)
    return usage


def changes(earlier, later):
    """From the request to the page. The two cases are diagnosed beforehand."""
    with tempfile.TemporaryDirectory() as room, web.server(room) as (process, http, _):
        first, second = (web.diagnose(http, files_in(study)) for study in (earlier, later))
        pair = f"{second}/changes/{first.rpartition('/')[2]}"
        with watch(process) as usage:
            http.post(f"/api{pair}")
            web.show_case(http, pair)
    return usage


def _click(dice):
    feature = dice.choice(list(IMAGING_STATES))
    return {feature: dice.choice(IMAGING_STATES[feature])}


def differential(inputs, _):
    def ask(http):
        http.get("/differential", params={"age": 60, "flair": "increased", **_click(inputs.dice)})

    return _latency(None, {"the page": ask})


def differential_from_words(inputs, _):
    def ask(http):
        http.post("/api/differential", json={"text": next(inputs.case_texts)})

    return _latency(None, {"a new text": ask})


# From the click until the frame that shows the new ranking, on the page's own clock.
_CLICK = """() => new Promise((done) => {
  const other = document.querySelector("#known [name=restricted_diffusion]:not(:checked)");
  const start = performance.now();
  const shown = () => requestAnimationFrame(() => done((performance.now() - start) / 1000));
  document.addEventListener("refreshed", shown, { once: true });
  other.click();
})"""


def changed_feature(inputs, _):
    """In Chromium, on the Differential screen: with features alone, and with a text."""
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-background-networking"]
    with _watched() as (http, usage), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, times = browser.new_page(), {}
        page.goto(f"{http.base_url.join('/differential')}?age=60&flair=increased&thalamus=yes")
        times["features alone"] = [page.evaluate(_CLICK) for _ in range(_REQUESTS)]
        page.fill("#text", next(inputs.case_texts))
        page.wait_for_selector("#wording-yes", state="attached")
        times["with a text"] = [page.evaluate(_CLICK) for _ in range(_REQUESTS)]
    return _per_request(usage, times)


def label_one(inputs, _):
    report = {"text": next(inputs.texts)}
    with _watched() as (http, usage):
        http.post("/api/reports", json=report)
    return usage


@once
def _imported(inputs, room, reports):
    table = inputs.reports(reports)
    with _watched(room) as (http, usage):
        web.import_reports(http, table)
    megabytes = (room / "wetread.sqlite").stat().st_size >> 20
    usage.note = f"Stored and indexed too: {reports / usage.seconds:,.0f} a second, {megabytes} MB"
    return room, usage


def import_reports(inputs, reports):
    return _imported(inputs, reports)[1]


@once
def _room(inputs, _, reports):
    """That many reports and a diagnosed case, with the case's path."""
    room = _imported(inputs, reports)[0]
    with web.server(room) as (_, http, _):
        return room, web.diagnose(http, files_in(inputs.study(SIX)))


@contextmanager
def _copy(room):
    with tempfile.TemporaryDirectory() as folder:
        yield shutil.copytree(room, f"{folder}/room")


def start(inputs, reports):
    room = _imported(inputs, reports)[0]
    born = time.perf_counter()
    with web.server(room) as (process, _, _), watch(process, born) as usage:
        return usage


def _pages(**kinds):
    def get(parameters, http):
        http.get("/worklist", params=parameters())

    return {kind.replace("_", " "): partial(get, asked) for kind, asked in kinds.items()}


def _lists(dice):
    findings, priorities = list(FINDINGS), ["critical", "urgent", "routine", "normal"]
    return _pages(
        plain=dict,
        filtered=lambda: {"finding": dice.choice(findings), "priority": dice.choice(priorities)},
    )


def _searches(inputs, reports):
    """Words are drawn as often as they occur, so the commonest, and slowest, come up most."""
    dice = inputs.dice
    words = re.findall("[a-z]+", " ".join(next(inputs.texts) for _ in range(100)).lower())

    def phrase():
        at = dice.randrange(len(words))
        return {"search": '"{}"'.format(" ".join(words[at : at + 3]))}

    return _pages(
        word=lambda: {"search": dice.choice(words)},
        three_words=lambda: {"search": " ".join(dice.choices(words, k=3))},
        phrase=phrase,
        prefix=lambda: {"search": dice.choice(words)[:5] + "*"},
        accession=lambda: {"search": accession(dice.randrange(reports))},
    )


def worklist(inputs, reports):
    requests = _lists(inputs.dice) | {"next to review": lambda http: http.get("/review")}
    return _latency(_imported(inputs, reports)[0], requests)


def search(inputs, reports):
    return _latency(_imported(inputs, reports)[0], _searches(inputs, reports))


def while_diagnosing(inputs, reports):
    room, case = _room(inputs, reports)
    requests = {"worklist": _lists(inputs.dice), "search": _searches(inputs, reports)}
    times = {kind: [] for kind in requests}

    def browse():
        for kind, pages in requests.items():
            for page in pages.values():
                times[kind].append(_seconds(partial(page, http)))
                time.sleep(0.02)
        return http.get(f"/api{case}").json()["state"] != "running"

    with _watched(room) as (http, usage):
        http.post(f"/api{case}/diagnosis")
        web.wait(http, f"/api{case}", "running")
        web.until(browse)
        web.wait(http, f"/api{case}", "ready")
    return _per_request(usage, times)


def rerank(inputs, reports):
    room, case = _room(inputs, reports)

    def correct(http):
        http.patch(f"/api{case}/features", json=_click(inputs.dice))
        http.get(case, headers={"X-Live": "1"})

    return _latency(room, {"saved and shown": correct})


def delete_case(inputs, reports):
    room, case = _room(inputs, reports)
    with _copy(room) as room, _watched(room) as (http, usage):
        http.delete(f"/api{case}")
    return usage


@once
def _reviewed(inputs, room, reports):
    with web.server(room) as (_, http, _):
        for row in read_rows(inputs.labelled_reports(reports)):
            start = time.perf_counter()
            report = {key: row.pop(key) for key in ("accession", "text")}
            id = http.post("/api/reports", json=report).json()["id"]
            http.put(f"/api/reports/{id}/review", json={"findings": row})
            time.sleep(max(start + 2 / REQUESTS_PER_SECOND - time.perf_counter(), 0))
    return room


def export(inputs, reports):
    with _watched(_reviewed(inputs, reports)) as (http, usage):
        http.get("/api/exports/labels.csv")
    return usage


def train_labeler(inputs, reports):
    with _watched(_reviewed(inputs, reports)) as (http, usage):
        web.run_job(http, "/api/labelers")
    return replace(usage, note="The web app trains on three quarters, and scores on the rest")


def adopt(inputs, reports):
    """The preview of a retrained model on all the stored reports, and then its adoption."""
    with _copy(_reviewed(inputs, 50)) as room, web.server(room) as (process, http, _):
        web.import_reports(http, inputs.reports(reports))
        web.run_job(http, "/api/labelers")
        model = {"id": http.get("/api/labelers").json()["trained"][0]["id"]}
        with watch(process) as usage:
            web.run_job(http, "/api/labelers/preview", json=model)
            job = http.put("/api/labelers/in-use", json=model).json()
            web.wait(http, f"/api/jobs/{job['id']}", "done")
    return usage


def _stored_by_mllp(http):
    names, after = set(), 0
    while after is not None:
        asked = {"search": "HL0*", "limit": 500, "after": after}
        page = http.get("/api/worklist", params=asked).json()
        names |= {item["name"] for item in page["items"]}
        after = page["after"]
    return names


def mllp(inputs, messages):
    """One connection, each message waiting for its ACK. Then a kill comes in mid-stream."""
    texts, accepted = [next(inputs.texts) for _ in range(messages)], set()

    def send(number, text):
        if acknowledged := b"MSA|AA|" in sender.send_message(hl7_message(number, text)):
            accepted.add(f"HL{number:07}")
        return acknowledged

    with _copy(_imported(inputs, 10_000)[0]) as room:
        with web.server(room) as (process, http, port), MLLPClient("127.0.0.1", port) as sender:
            with watch(process) as usage:
                if not all(map(send, count(), texts)):
                    raise RuntimeError("a message was refused")
                last = {"search": max(accepted)}
                web.until(lambda: http.get("/api/worklist", params=last).json()["items"])
            threading.Timer(0.1, process.kill).start()
            with suppress(OSError):
                all(map(send, count(messages), inputs.texts))
            psutil.wait_procs([process], 10)
        with web.server(room) as (_, http, _):
            lost = accepted - _stored_by_mllp(http)
    outcome = f"lost {len(lost)} of {len(accepted):,} acknowledged across kill -9"
    if lost:
        raise RuntimeError(outcome)
    return replace(usage, note=f"{messages / usage.seconds:,.0f} a second, labelled; {outcome}")


def c_store(study):
    """Until the last image is confirmed as stored. The diagnosis follows later."""
    images = list(map(dcmread, files := files_in(study)))
    megabytes = sum(file.stat().st_size for file in files) / 2**20
    kinds = {(image.SOPClassUID, image.file_meta.TransferSyntaxUID) for image in images}
    with tempfile.TemporaryDirectory() as room, web.server(room, "dicom") as (process, _, port):
        sender = AE().associate("127.0.0.1", port, [build_context(*kind) for kind in kinds])
        with watch(process) as usage:
            statuses = {sender.send_c_store(image).get("Status") for image in images}
        sender.release()
    if statuses != {0}:
        raise RuntimeError("an image was refused")
    return replace(usage, note=f"{len(files)} files, {megabytes / usage.seconds:.0f} MB a second")
