"""`wetread serve`: open the ports, start the workers, and answer until interrupted."""

import ssl
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import uvicorn

from wetread.core.differential import Prior
from wetread.core.errors import InputError
from wetread.core.host.paths import File, absolute
from wetread.core.host.process import on_stop_signals
from wetread.room.jobs.lanes import working
from wetread.room.room import Options, Room
from wetread.room.web.access import Access, room_token
from wetread.room.web.addresses import Senders, is_loopback, listen, written
from wetread.room.web.app import create_app
from wetread.room.web.guard import LONGEST_ADDRESS
from wetread.room.web.listeners.mllp import mllp_listener
from wetread.room.web.owner import Connection, can_tell_owner

USUAL_PORT = 8765
MOST_CONNECTIONS = 500


def _check_certificate(file: str | Path) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(file, password="")
    except OSError as error:
        raise InputError(
            f"{file}: is no certificate with its key. Put both, unencrypted, in one PEM file."
        ) from error


def serve(
    port: int | None = None,
    data: File = None,
    *,
    host: str = "127.0.0.1",
    host_names: Sequence[str] = (),
    login: bool = False,
    certificate: File = None,
    mllp_port: int | None = None,
    dicom_port: int | None = None,
    senders: Sequence[str] = (),
    quiet_seconds: float = 30,
    table: File = None,
    prior: Prior | None = None,
    thresholds: File = None,
    model: Sequence[str | Path] = (),
    labeler: File = None,
    priority_rules: File = None,
    browser: bool = False,
    announce: Callable[[str], object] = lambda line: None,
) -> None:
    """Run the reading room until it is stopped.

    While it runs in the main thread, Ctrl+C, SIGTERM and SIGHUP stop it cleanly. Your own signal
    handlers are back when it returns.

    Parameters
    ----------
    port : int, optional
        8765 by default; 0 takes any that is free.
    data : path, optional
        The folder that keeps it all; ~/.wetread by default.
    host : str
        The address to listen on. Any but this machine's own needs a login.
    host_names : list of str
        Further names that the server is reached by.
    login : bool
        Ask for the token on this machine too. On macOS and Windows it always does.
    certificate : path, optional
        For HTTPS: the certificate and its key, in one PEM file.
    mllp_port, dicom_port : int, optional
        Listen there for HL7 v2 reports, and for studies sent by C-STORE.
    senders : list of str
        The IP addresses or networks that those listeners accept, in place of this machine.
    quiet_seconds : float
        A study is complete when no image has come for so long.
    table, prior, thresholds, model : optional
        As for `diagnose`.
    labeler : path, optional
        A model from `train_labeler`. The default is the shipped one.
    priority_rules : path, optional
        Your own priority rules.
    browser : bool
        Open the room's page, logged in.
    announce : callable, optional
        Called with each line that says where the room listens.

    Raises
    ------
    InputError
        If a port is taken, a file cannot be used, another room uses `data`, or SQLite is older than
        3.37.

    Examples
    --------
    >>> serve(data="room", announce=print)
    """
    allowed = Senders.parse(senders)
    if certificate:
        _check_certificate(certificate)
    if thresholds or model:
        from wetread.workflows.mri.models import Models, load_thresholds

        load_thresholds(thresholds), Models.load(model)  # a bad one fails now, not with each case
    options = Options(
        absolute(table),
        prior,
        absolute(thresholds),
        tuple(Path(path).absolute() for path in model),
        absolute(labeler),
        absolute(priority_rules),
    )
    with ExitStack() as stack:
        web = stack.enter_context(listen(host, USUAL_PORT if port is None else port, "--port"))
        room = Room(data or Path.home() / ".wetread", options)
        stack.callback(room.database.close)
        lanes = stack.enter_context(working(room, quiet_seconds))
        lines, (token, source) = [f"Data: {room.folder}"], room_token(room.folder)
        if login := bool(login or host_names or not is_loopback(web) or not can_tell_owner()):
            lines.append(f"Login token: in {source}")
        if not (certificate or is_loopback(web)):
            lines.append("Traffic is not encrypted. Give --certificate, or use a proxy with HTTPS.")
        # HL7 and DICOM know no login, so other machines reach them only if they are named.
        inbound = host if senders else "127.0.0.1"
        if mllp_port is not None:
            address = stack.enter_context(mllp_listener(room, inbound, mllp_port, allowed))
            lines.append(f"HL7 (MLLP): {address}")
        if dicom_port is not None:
            from wetread.room.web.listeners.dicom_receiver import dicom_receiver

            receiver = dicom_receiver(room, inbound, dicom_port, allowed, quiet_seconds)
            lines.append(f"DICOM (C-STORE): {stack.enter_context(receiver)}")
        app = create_app(room, lanes, Access(token, (host, *host_names), login))
        config = uvicorn.Config(
            app,
            ssl_certfile=certificate,
            log_config=None,  # loggers are the caller's; `Connection` writes no access log
            server_header=False,
            lifespan="off",
            ws="none",
            http=Connection,
            h11_max_incomplete_event_size=2 * LONGEST_ADDRESS,
            limit_concurrency=MOST_CONNECTIONS + 1,
            timeout_graceful_shutdown=5,
        )
        url = f"{'https' if certificate else 'http'}://{written(web.getsockname())}"
        server = uvicorn.Server(config)
        stack.enter_context(on_stop_signals(lambda number: server.handle_exit(number, None)))
        for line in [*lines, f"The reading room is at {url} (Ctrl+C stops it)"]:
            announce(line)
        if browser:
            link = f"{url}/login#{app.state.sessions.new_link()}" if login else url
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run([web])
