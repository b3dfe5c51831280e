"""Names for the rules of the reader. rules/examples.toml has an example of each."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from wetread.reports.layout.bits import Bits, Mask

Where = TypeVar("Where", Bits, Mask)
_WATCH: ContextVar[tuple[dict[str, Mask], str] | None] = ContextVar("watch", default=None)


def rule(name: str, holds: Where) -> Where:
    """Where the rule of this name holds: as given, unless `watching` has switched it off."""
    if watch := _WATCH.get():
        seen, without = watch
        mask = holds.mask() if isinstance(holds, Bits) else holds
        seen[name] = mask | seen.get(name, False)
        if name == without:
            return holds & ~holds
    return holds


@contextmanager
def watching(without: str = "") -> Iterator[dict[str, Mask]]:
    """Collect by name where each rule holds, in this thread; and read as if one did not exist."""
    seen: dict[str, Mask] = {}
    token = _WATCH.set((seen, without))
    try:
        yield seen
    finally:
        _WATCH.reset(token)
