import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

# Idle threads of BLAS and OpenMP spin. Beside another worker, that makes a test ten times as slow.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """Keeps the digests of the tests' outputs out of the developer's home folder."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session", autouse=True)
def remembered_answers():
    from remembering import remembering_networks

    with remembering_networks():
        yield


@pytest.fixture(scope="session")
def real_data():
    """The public development data. Tests that ask for it are skipped where it is absent."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("WETREAD_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public development data is not here")
    return folder


@pytest.fixture(scope="session")
def run_wetread():
    """Run the command line in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "wetread", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives the folder of a name, which `make(folder)` fills once for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                make(shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return folder


@pytest.fixture(scope="session")
def demo_inputs(made_once):
    """The demo's simulated six-sequence study, and its table of reports."""
    from wetread.workflows.demo import write_demo_inputs

    folder = made_once("demo_inputs", write_demo_inputs)
    return folder / "simulated_study", folder / "simulated_reports.csv"


@pytest.fixture(scope="session")
def template():
    from wetread.formats.template import read_template

    return read_template()


@pytest.fixture(scope="session")
def template_anatomy(template):
    from wetread.mri.anatomy.model import AnatomyModel
    from wetread.mri.anatomy.segment import find_anatomy

    return find_anatomy(template, AnatomyModel.shipped())


@pytest.fixture(scope="session")
def template_head(template):
    from wetread.core.sequences import Sequence
    from wetread.core.study import Study
    from wetread.mri.anatomy.learning.teaching import head_from_scans
    from wetread.mri.anatomy.model import AnatomyModel

    return head_from_scans(Study({Sequence.T1: template}), AnatomyModel.shipped())


@pytest.fixture(scope="session")
def demo_result(demo_inputs, made_once):
    """The folder that `diagnose` writes for the demo's study."""
    import wetread

    def diagnose(results):
        wetread.diagnose(demo_inputs[0], results / "demo", age=67, sex="F", acuity="subacute")

    return made_once("results", diagnose) / "demo"


@pytest.fixture(scope="session")
def command_names():
    """As typed after `wetread`, such as "label" and "train labeler"."""
    import typer

    from wetread.cli import app

    return {
        f"{name} {inner}".strip()
        for name, command in typer.main.get_command(app).commands.items()
        for inner in getattr(command, "commands", [""])
    }
