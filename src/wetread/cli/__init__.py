"""The command line: parse, call a workflow, show."""

import os
import sys

from wetread.cli import (  # noqa: F401  (they add commands)
    differential,
    hospital,
    mri,
    mri_training,
    report_training,
    reports,
    serve,
)
from wetread.cli.app import app
from wetread.cli.console import warn
from wetread.core.errors import InputError
from wetread.core.host.cores import thread_settings
from wetread.core.host.process import (
    collect_garbage_rarely,
    exit_cleanly,
    on_stop_signals,
    silence_libraries,
)
from wetread.formats.scratch import sweep


def main() -> None:
    os.environ.update(thread_settings(), PYTHONSAFEPATH="1")  # also for the processes we start
    silence_libraries()
    collect_garbage_rarely()
    sweep()
    try:
        with on_stop_signals(exit_cleanly):
            app(prog_name="wetread")
    except InputError as error:
        warn(str(error), kind="error")
        sys.exit(2)
