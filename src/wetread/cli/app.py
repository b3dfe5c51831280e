"""The command groups. A workflow is imported only when its command runs, as `wetread` is lazy."""

from typing import Annotated

import typer
from typer.core import TyperGroup

from wetread import __version__

_LISTED_FIRST = ("demo", "diagnose", "changes", "label", "serve", "anatomy", "differential")


class _MainJobsFirst(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return [*_LISTED_FIRST, *sorted(self.commands.keys() - set(_LISTED_FIRST))]


app = typer.Typer(
    cls=_MainJobsFirst,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, and so patient data
)
train = typer.Typer(help="Learn from your own data.", no_args_is_help=True)
evaluate = typer.Typer(help="Score results against your own reference.", no_args_is_help=True)
app.add_typer(train, name="train")
app.add_typer(evaluate, name="evaluate")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"wetread {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Brain MRI or a case in words to a differential, and head CT reports to labels.

    For research and teaching. Not a medical device.
    """
