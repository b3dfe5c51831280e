"""Running out of memory, which each library reports in a way of its own."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wetread.core.errors import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# What ITK, onnxruntime, the C library, the loader and Python's threads say.
_EXHAUSTED = re.compile(
    r"(?i)bad.alloc|(?:failed to|cannot) allocate|failed to map|can't start new thread"
    r"|pthread_create|resource temporarily unavailable"
)


def installed_memory() -> int:
    """The bytes that this computer, or the container, has in all."""
    import psutil

    sizes: list[int] = [psutil.virtual_memory().total]
    for limit in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):  # "max" where there is none
            sizes.append(int(Path(limit).read_bytes()))
    return min(sizes)


def check_memory(needed: float) -> None:
    """Raise MemoryError for work that cannot fit. Linux would end the process with no word."""
    if needed > installed_memory():
        raise MemoryError


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether the error, or one that led to it, is a lack of memory."""
    while error is not None:
        if isinstance(error, MemoryError):
            return True
        if not isinstance(error, InputError) and _EXHAUSTED.search(str(error)):
            return True
        error = error.__cause__
    return False


@contextmanager
def within_memory(source: object) -> Iterator[None]:
    """Turn a lack of memory into an InputError that names the study."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(
            f"{source}: there is too little memory for it. Resample its largest scan to voxels "
            "of about 1 mm, run fewer jobs at once, or use a computer with more memory."
        ) from None
