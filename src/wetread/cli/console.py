"""Running a workflow for a command, with its progress and warnings on standard error."""

import inspect
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import typer

from wetread.core.progress import Progress

SOME_FAILED = 3
"""The exit status of a batch that did only part of its work."""
_SECONDS_BETWEEN_LINES = 15
_Result = TypeVar("_Result")


def run(
    workflow: Callable[..., _Result], options: Mapping[str, object], **others: object
) -> _Result:
    """Call a workflow with a command's options, and show its progress.

    A command's parameters have the names of its workflow's, so its first line passes `locals()`.
    Options that were not given are left to the workflow's defaults. `others` replace or add some.
    """
    given = {name: value for name, value in {**options, **others}.items() if value is not None}
    if "progress" not in inspect.signature(workflow).parameters:
        return workflow(**given)
    with _show_progress() as progress:
        return workflow(**given, progress=progress)


def warn(*messages: str, kind: str = "warning") -> None:
    for message in messages:
        typer.echo(f"{kind}: {message}", err=True)


class _ProgressLines:
    """For logs: a line when the step changes, and now and then within a long one."""

    def __init__(self) -> None:
        self._step, self._shown_at = "", 0.0

    def __call__(self, step: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if step != self._step or now - self._shown_at > _SECONDS_BETWEEN_LINES:
            typer.echo(f"{step} ({done}/{total})" if total else f"{step} ({done})", err=True)
            self._step, self._shown_at = step, now


@contextmanager
def _show_progress() -> Iterator[Progress]:
    """A bar on a terminal, plain lines elsewhere."""
    if not sys.stderr.isatty():
        yield _ProgressLines()
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda step, done, total: bar.update(
            task, description=step, completed=done, total=total
        )
