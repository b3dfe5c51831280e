"""The command that opens the reading room."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import wetread
from wetread.cli.app import app
from wetread.cli.console import run
from wetread.cli.options import ModelOption, PriorOption, TableOption, ThresholdsOption


def _port(help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="N", min=0, max=65535, help=help)  # type: ignore[no-any-return]


@app.command()
def serve(
    port: Annotated[int | None, _port("8765 by default; 0 takes any that is free.")] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to keep it all; ~/.wetread by default."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but this machine's own needs a login.")
    ] = "127.0.0.1",
    host_names: Annotated[
        list[str] | None,
        typer.Option(
            "--host-name", metavar="NAME", help="A further name that the server is reached by."
        ),
    ] = None,
    login: Annotated[
        bool, typer.Option("--login", help="Ask for the token on this machine too.")
    ] = False,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For HTTPS: certificate and key, as PEM.")
    ] = None,
    mllp_port: Annotated[int | None, _port("Listen for HL7 v2 reports.")] = None,
    dicom_port: Annotated[int | None, _port("Listen for studies sent by C-STORE.")] = None,
    senders: Annotated[
        list[str] | None,
        typer.Option(
            "--sender",
            metavar="ADDRESS",
            help="An IP address or network that the listeners accept.",
        ),
    ] = None,
    quiet_seconds: Annotated[
        float, typer.Option(min=0, help="A study is complete when no image has come for so long.")
    ] = 30,
    table: TableOption = None,
    prior: PriorOption = None,
    thresholds: ThresholdsOption = None,
    model: ModelOption = None,
    labeler: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A model from `wetread train labeler`.")
    ] = None,
    priority_rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own priority rules for reports.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, if run from a terminal.")] = True,
) -> None:
    """Open the reading room in your browser.

    It has cases, the differential, a worklist and label review.
    """
    run(wetread.serve, locals(), browser=browser and sys.stdout.isatty(), announce=typer.echo)
