"""Studies by DICOM C-STORE. An image is confirmed only once it is on the disk."""

import socket
import socketserver
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydicom import Dataset, dcmread, uid
from pynetdicom import AE, _config, evt
from pynetdicom.dsutils import encode_file_meta
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.transport import ThreadedAssociationServer

import wetread.formats.dicom.parsing  # noqa: F401  (it stops pydicom from printing header values)
from wetread.room.cases.case_files import TooLargeError, add_instance
from wetread.room.faults import log_fault
from wetread.room.room import Room
from wetread.room.store.jobs import QueueFullError
from wetread.room.web.addresses import Senders, refusing_port, written

TITLE = "WETREAD"
LARGEST_INSTANCE = 1 << 30
MOST_ASSOCIATIONS = 10
SILENT_SECONDS = 60
_HEADER = ("StudyInstanceUID", "SOPInstanceUID", "PatientID", "AccessionNumber", "Modality")
_STORED, _OUT_OF_RESOURCES, _CANNOT_UNDERSTAND = 0x0000, 0xA700, 0xC000
# Explicit VR keeps the types of the private tags that hold b-values. The sender would degrade
# the images to meet a lossy syntax, so any other is taken only if none of these is on offer.
_PREFERRED = (
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.JPEGLosslessSV1,
    uid.JPEGLossless,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.RLELossless,
    uid.ExplicitVRBigEndian,
)


class _Metered(socket.socket):
    """An object is held in memory until it is whole, and pynetdicom sets no limit on that."""

    unanswered = 0

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        if sys.platform == "linux":  # else senders such as DCMTK wait 40 ms for each image's ACK
            self.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        data = super().recv(size, flags)
        self.unanswered += len(data)
        if self.unanswered > LARGEST_INSTANCE:
            raise ConnectionAbortedError
        return data

    def send(self, data: Any, flags: int = 0, /) -> int:
        self.unanswered = 0
        return super().send(data, flags)


def _prefer(event: evt.Event) -> None:
    """Of each context's transfer syntaxes, pynetdicom accepts the first."""
    for context in event.assoc.requestor.requested_contexts:
        offered = context.transfer_syntax
        context.transfer_syntax = [*(each for each in _PREFERRED if each in offered), *offered]


def _failure(code: int, why: str) -> Dataset:
    status = Dataset()
    status.Status, status.ErrorComment = code, why[:64]
    return status


def _header(file: Path) -> dict[str, str]:
    try:
        read = dcmread(file, stop_before_pixels=True, specific_tags=list(_HEADER))
        return {name: str(read.get(name) or "").strip()[:64] for name in _HEADER}
    except Exception:  # pydicom has no one error for a damaged data set
        return dict.fromkeys(_HEADER, "")


def _store(event: evt.Event, room: Room, quiet_seconds: float) -> int | Dataset:
    try:
        with room.scratch() as scratch:
            with (scratch / "instance").open("wb") as file:
                file.write(bytes(128) + b"DICM" + encode_file_meta(event.file_meta))
                file.write(event.encoded_dataset(include_meta=False))
            header = _header(scratch / "instance")
            if not (header["StudyInstanceUID"] and header["SOPInstanceUID"]):
                return _failure(_CANNOT_UNDERSTAND, "No readable Study or SOP Instance UID")
            add_instance(room, scratch / "instance", header, quiet_seconds)
    except (TooLargeError, QueueFullError) as error:
        return _failure(_OUT_OF_RESOURCES, str(error))
    except Exception as error:
        return _failure(_OUT_OF_RESOURCES, log_fault(error))
    return _STORED


@contextmanager
def dicom_receiver(
    room: Room, host: str, port: int, senders: Senders, quiet_seconds: float
) -> Iterator[str]:
    """Yields its title and address. It answers to any title, and to C-ECHO."""

    class Server(ThreadedAssociationServer):
        def get_request(self) -> tuple[socket.socket, Any]:
            accepted, address = super().get_request()
            metered = _Metered(fileno=accepted.detach())
            # Else a sender that vanishes within a PDU keeps its association for ever.
            metered.settimeout(SILENT_SECONDS)
            return metered, address

        def verify_request(self, request: Any, client_address: Any) -> bool:
            return client_address[0] in senders

    _config.LOG_HANDLER_LEVEL = "none"
    _config.UNRESTRICTED_STORAGE_SERVICE = True  # scanners send private classes along with images
    entity = AE(TITLE)
    entity.maximum_pdu_size, entity.maximum_associations = 1 << 17, MOST_ASSOCIATIONS
    entity.network_timeout = SILENT_SECONDS
    entity.add_supported_context(Verification)
    handlers: list[Any] = [
        (evt.EVT_REQUESTED, _prefer),
        (evt.EVT_C_STORE, _store, [room, quiet_seconds]),
    ]
    with refusing_port(host, port, "--dicom-port"):
        server = entity.make_server((host, port), evt_handlers=handlers, server_class=Server)
    threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
    try:
        yield f"{TITLE} at {written(server.server_address)}"
    finally:
        for association in server.active_associations:
            association.abort()
        socketserver.BaseServer.shutdown(server)
        server.server_close()
