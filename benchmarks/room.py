"""A real `wetread serve` on 127.0.0.1, and the requests that its pages make."""

import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2 as httpx
import psutil

from benchmarks.speed.timing import PATIENCE_SECONDS, WETREAD

_SENT_AT_ONCE, _BUNDLE_FILES, _BUNDLE_BYTES = 4, 100, 8 << 20  # as the upload page does


def client(url):
    """Any reply but a success raises."""
    hooks = {"response": [lambda response: response.raise_for_status()]}
    return httpx.Client(base_url=url, timeout=120, event_hooks=hooks, trust_env=False)


@contextmanager
def server(folder, listener="mllp"):
    """Its process, a client and its listener's port, once it has served a first page."""
    line = [*WETREAD, "serve", "--data", folder, "--port", "0", f"--{listener}-port", "0"]
    with psutil.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            _, listening, web = (process.stdout.readline() for _ in range(3))
            if not web:
                raise RuntimeError("the server did not start")
            with client(re.search(r"http://\S+", web)[0]) as http:
                http.get("/worklist")
                yield process, http, int(listening.rpartition(":")[2])
        finally:
            if process.poll() is None:
                process.terminate()


def until(is_done):
    """Asks less often as time goes by, so that asking costs the server little."""
    start = time.perf_counter()
    while not is_done():
        if (waited := time.perf_counter() - start) > PATIENCE_SECONDS:
            raise TimeoutError(f"no end after {PATIENCE_SECONDS} s")
        time.sleep(0.02 + waited / 100)


def wait(http, path, *ends):
    def has_ended():
        answer = http.get(path).json()
        if answer["state"] == "failed":
            raise RuntimeError(answer["message"])
        return answer["state"] in ends

    until(has_ended)


def run_job(http, path, **request):
    wait(http, f"/api/jobs/{http.post(path, **request).json()['id']}", "done")


def import_reports(http, table):
    with table.open("rb") as file:
        run_job(http, "/api/imports", params={"name": table.name}, content=file)


def show_case(http, case):
    wait(http, f"/api{case}", "ready")
    http.get(case)


def _bundled(files):
    bundles, size = [[]], 0
    for file in files:
        size += file.stat().st_size
        if bundles[-1] and (len(bundles[-1]) == _BUNDLE_FILES or size > _BUNDLE_BYTES):
            bundles.append([])
            size = file.stat().st_size
        bundles[-1].append(file)
    return bundles


def upload(http, case, files):
    def send(bundle):
        contents = {f"{file.parent.name}/{file.name}": file.read_bytes() for file in bundle}
        if len(bundle) == 1:
            [(name, content)] = contents.items()
            return http.put(f"/api{case}/files/{name}", content=content)
        listed = json.dumps([[name, len(content)] for name, content in contents.items()])
        body = b"".join([listed.encode(), b"\n", *contents.values()])
        return http.post(f"/api{case}/bundles", content=body)

    with ThreadPoolExecutor(_SENT_AT_ONCE) as pool:
        list(pool.map(send, _bundled(files)))


def diagnose(http, files):
    """From the upload to the case's page, whose path is returned."""
    case = f"/cases/{http.post('/api/cases', json={}).json()['id']}"
    upload(http, case, files)
    http.post(f"/api{case}/diagnosis")
    show_case(http, case)
    return case
