"""What lets a batch resume: a lock, the versions of its inputs, and a receipt for each study."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from wetread.core.errors import InputError
from wetread.formats.authorship import digest, is_untouched
from wetread.formats.files import write_bytes
from wetread.formats.scratch import sweep

FORMAT = 2
RECEIPT = ".receipt.json"
LOCK = ".batch"
"""The lock's file. It stays, and so also tells an earlier output folder from a study."""


@contextmanager
def locked(folder: Path, mode: int = 0o777) -> Iterator[None]:
    """Keep other batches out of a folder. The lock ends with its holder, however that dies."""
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        folder.mkdir(mode, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another batch is writing there. Let it finish.") from None
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be written ({error.strerror}). Choose another place."
        ) from error
    try:
        sweep(folder)
        yield
    finally:
        lock.release()


def versions(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Name, size and time of change, as make and rsync go by."""
    found = []
    for file in files:
        with suppress(OSError):
            status = file.stat()
            found.append((file.name, status.st_size, status.st_mtime_ns))
    return found


def write_receipt(folder: Path, inputs: str, outputs: Iterable[str]) -> None:
    digests = {name: digest(folder / name) for name in outputs if (folder / name).is_file()}
    receipt = {"format": FORMAT, "inputs": inputs, "outputs": digests}
    write_bytes(folder / RECEIPT, json.dumps(receipt).encode(), overwrite=True)


def is_current(folder: Path, inputs: str, overwrite: bool) -> bool:
    """Whether the folder holds all that was made from just these inputs.

    A file that the user has corrected since still counts, unless it is to be overwritten.
    """

    def holds(file: Path, written: str) -> bool:
        if digest(file) == written:
            return True
        return not overwrite and file.stat().st_size > 0 and not is_untouched(file)

    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        return (receipt["format"], receipt["inputs"]) == (FORMAT, inputs) and all(
            holds(folder / name, written) for name, written in receipt["outputs"].items()
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return False
