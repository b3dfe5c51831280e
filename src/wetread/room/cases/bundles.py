"""Many small files in one upload, since a DICOM export has thousands and each request is slow.

A bundle is one line of JSON that lists each file's name and size, and then their bytes in turn.
"""

from io import BytesIO

from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from wetread.core.errors import InputError
from wetread.room.cases import case_files
from wetread.room.room import Room

MOST_BYTES = 16 << 20
MOST_FILES = 200
_LIST = TypeAdapter(list[tuple[str, NonNegativeInt]])


def add_bundle(room: Room, id: int, bundle: bytes) -> None:
    """Add each of its files to a case. If one is refused, those before it stay."""
    first_line, _, content = bundle.partition(b"\n")
    try:
        listed = _LIST.validate_json(first_line)
    except ValidationError:
        raise InputError('A bundle starts with a line such as [["1.dcm", 5120]].') from None
    if len(listed) > MOST_FILES:
        raise case_files.TooLargeError(f"A bundle holds {MOST_FILES} files. Send several.")
    if sum(size for _, size in listed) != len(content):
        raise InputError("The bundle is not as long as its first line says. Send it again.")
    names, files = {}, BytesIO(content)
    with room.scratch() as scratch:
        for number, (name, size) in enumerate(listed):
            staged = scratch / str(number)
            names[staged] = case_files.relative_path(name)
            staged.write_bytes(files.read(size))
        case_files.add_files(room, id, names)
