"""HL7 v2 reports over MLLP. A message is accepted only once it is on the disk."""

import re
import secrets
import socket
import socketserver
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from wetread.formats.hl7.reports import NO_RESULT, NOT_HL7, parse_message
from wetread.room.faults import log_fault
from wetread.room.reports.reports import accept
from wetread.room.room import Room
from wetread.room.web.addresses import Senders, listen, written

LONGEST_MESSAGE = 16 << 20
MOST_CONNECTIONS = 32
_START, _END = b"\x0b", b"\x1c"
_STALLED_SECONDS = 60
_HEADER_BYTES = 1 << 14
# Table 0008, in original mode and as an accept acknowledgement.
_STORED, _UNWANTED, _FAULTY, _FAILED = ("AA", "CA"), ("AR", "CR"), ("AE", "CE"), ("AR", "CE")


def acknowledgement(frame: bytes, codes: tuple[str, str], why: str = "") -> bytes:
    """With the sender's own separators and character set, and its two ends swapped.

    One that asks for none (NE) gets one too, as senders that say so often wait all the same.
    """
    found = re.search(r"MSH[^\w\s]{4}[^\r\n]*", frame[:_HEADER_BYTES].decode("latin_1"))
    header = found[0] if found else "MSH|^~\\&"
    separator, component = header[3], header[4]
    field = defaultdict(str, enumerate(header.split(separator), 1))
    event = [*field[9].split(component), ""][1]
    enhanced = field[15] in ("AL", "SU" if codes == _STORED else "ER")
    msh = ["MSH", field[2], field[5] or "WETREAD", field[6], field[3], field[4]]
    msh += [f"{datetime.now().astimezone():%Y%m%d%H%M%S%z}", ""]
    msh += [component.join(["ACK", event, "ACK"]), secrets.token_hex(10), field[11] or "P"]
    msh += [field[12] or "2.5.1", *[""] * 5, field[18]]
    msa = ["MSA", codes[1] if enhanced else codes[0], field[10], *filter(None, [why])]
    text = f"{separator.join(msh).rstrip(separator)}\r{separator.join(msa)}\r"
    return _START + text.encode("latin_1") + _END + b"\r"


def answer(room: Room, frame: bytes) -> bytes:
    if len(frame) > LONGEST_MESSAGE:
        return acknowledgement(frame, _FAULTY, f"longer than {LONGEST_MESSAGE >> 20} MB")
    try:
        reports = parse_message(frame)
        if results := [report for report in reports if report.status not in (NOT_HL7, NO_RESULT)]:
            accept(room, results, "hl7")
            return acknowledgement(frame, _STORED)
        return acknowledgement(frame, _UNWANTED, reports[0].status)
    except Exception as error:
        log_fault(error)
        return acknowledgement(frame, _FAILED, "not stored; send it again")


def frames(connection: socket.socket) -> Iterator[bytes]:
    """Ends at anything that is not MLLP, so that a web page cannot post to this port.

    Of a frame past the limit, only the start is kept.
    """
    frame: bytearray | None = None
    while chunk := connection.recv(1 << 16):
        while chunk:
            if frame is None:
                if not (chunk := chunk.lstrip(b"\r\n\0 ")):
                    break
                if not chunk.startswith(_START):
                    return
                frame, chunk = bytearray(), chunk[1:]
            part, ended, chunk = chunk.partition(_END)
            frame += part[: max(LONGEST_MESSAGE + 1 - len(frame), 0)]
            if ended:
                yield bytes(frame)
                frame = None
        # Senders keep an idle connection for days, but none pauses within a message.
        connection.settimeout(None if frame is None else _STALLED_SECONDS)


class _Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, room: Room, listening: socket.socket, senders: Senders) -> None:
        super().__init__(listening.getsockname(), socketserver.BaseRequestHandler, False)
        self.socket.close()
        self.socket, self._room, self._senders = listening, room, senders
        self.connections: set[socket.socket] = set()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        admitted = client_address[0] in self._senders and len(self.connections) < MOST_CONNECTIONS
        if admitted:
            self.connections.add(request)
        return admitted

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(OSError):
                request.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                for frame in frames(request):
                    request.sendall(answer(self._room, frame))
        finally:
            self.connections.discard(request)


@contextmanager
def mllp_listener(room: Room, host: str, port: int, senders: Senders) -> Iterator[str]:
    """Yields the address at which it listens."""
    with _Listener(room, listen(host, port, "--mllp-port"), senders) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield written(listener.server_address)
        finally:
            listener.shutdown()
            for connection in list(listener.connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
