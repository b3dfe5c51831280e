import subprocess
import sys

from tracing import HAS_STRACE, connections, traced


def test_the_demo_runs_both_jobs_offline_and_without_the_train_extra(tmp_path):
    script = (
        "import sys; sys.modules.update(torch=None, nilearn=None, pandas=None); "
        "from wetread.cli import main; main()"
    )
    python = traced(tmp_path) if HAS_STRACE else [sys.executable]
    done = subprocess.run(
        [*python, "-c", script, "demo"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    if HAS_STRACE:
        assert connections(tmp_path) == []
    assert done.stdout.count("SIMULATED") == 3
    assert "1. Creutzfeldt" in done.stdout and "1. High-grade glioma" in done.stdout
    pages = [line.removeprefix("Page: ") for line in done.stdout.splitlines() if "Page: " in line]
    assert [(tmp_path / page).is_file() for page in pages] == [True, True, True]
    study, _, reports = ((tmp_path / page).read_text() for page in pages)
    assert "Simulated study · diagnosis" in study and "These reports are simulated" in reports
