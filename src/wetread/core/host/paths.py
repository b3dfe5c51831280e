"""Arguments that take a path, or several."""

from collections.abc import Iterable
from pathlib import Path

File = str | Path | None
"""None where no file was given."""
Paths = str | Path | Iterable[str | Path]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]


def absolute(file: File) -> Path | None:
    """The path as workers need it, since they may start in another folder."""
    return Path(file).absolute() if file else None
