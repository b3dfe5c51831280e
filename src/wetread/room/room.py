"""A reading room: its folder, its database and the models that it works with."""

import hashlib
import hmac
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from wetread import __version__
from wetread.core.differential import Prior
from wetread.core.errors import InputError
from wetread.core.host.paths import File, absolute
from wetread.reports.labeler import Labeler
from wetread.room.store.database import Database, setting
from wetread.workflows.differential.probability_table import load_table
from wetread.workflows.reports.labeler import LabelJob, load_labeler
from wetread.workflows.reports.prioritize import load_priority_rules

DATABASE_NAME = "wetread.sqlite"
_FOLDERS = ("cases", "imports", "labelers", "scratch")
_COLON_BEFORE_VERB = re.compile(
    r"^([^:]+): (?=(?:is|was|has|holds|lacks|needs|does|cannot|could) )"
)
"""A terminal sets a path apart with a colon. On a page, it reads better as one sentence."""


@dataclass(frozen=True)
class Options:
    """The user's own models and rules, by file name, as `diagnose` and `label` take them."""

    table: File = None
    prior: Prior | None = None
    thresholds: File = None
    models: tuple[Path, ...] = ()
    labeler: File = None
    priority_rules: File = None


class Room:
    def __init__(self, folder: str | Path, options: Options | None = None) -> None:
        self.folder, self.options = Path(folder).absolute(), options or Options()
        self.table = load_table(self.options.table)
        self.labeler_of = cache(self._load_labeler)
        findings = self.labeler_of(0).findings
        self.priority_rules = load_priority_rules(self.options.priority_rules, findings)
        own = filter(None, [self.options.labeler, self.options.priority_rules])
        self._labeler_files = hashlib.sha256(b"".join(Path(file).read_bytes() for file in own))
        self._make_folders()
        self.database = Database(self.folder / DATABASE_NAME)
        with self.database.reading() as db:
            self._secret: bytes = setting(db, "secret")

    def _make_folders(self) -> None:
        """Only their owner can read them."""
        taken = [name for name in _FOLDERS if (self.folder / name).exists()]
        if taken and not (self.folder / DATABASE_NAME).exists():
            raise InputError(
                f"{self.folder}: is no reading room, but has a folder '{taken[0]}' that one would "
                "write into. Give a new or empty folder."
            )
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            (self.folder / DATABASE_NAME).touch(0o600)
            for name in _FOLDERS:
                (self.folder / name).mkdir(0o700, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{self.folder}: cannot be written ({error.strerror}). Give another --data."
            ) from error

    def case_folder(self, id: int) -> Path:
        return self.folder / "cases" / str(id)

    def changes_folder(self, later: int, earlier: int) -> Path:
        return self.case_folder(later) / "changes" / str(earlier)

    def labeler_file(self, model: int) -> Path:
        return self.folder / "labelers" / f"{model}.npz"

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """On the room's own disk, and cleared at the next start should a crash leave it."""
        with TemporaryDirectory(dir=self.folder / "scratch", ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def key(self, *identifiers: str) -> str:
        """Matches equal identifiers, but leads to none without this room's database."""
        message = "\0".join(identifiers).encode(errors="replace")
        return hmac.new(self._secret, message, "sha256").hexdigest()[:32]

    def label_job(self, model: int) -> LabelJob:
        """What a process needs to label as this model does. The room started with model 0."""
        file = self.labeler_file(model) if model else absolute(self.options.labeler)
        return LabelJob(file, absolute(self.options.priority_rules), evidence=True)

    def _load_labeler(self, model: int) -> Labeler:
        job = self.label_job(model)
        return load_labeler(job.model, job.priority_rules)

    def model_in_use(self) -> int:
        with self.database.reading() as db:
            return int(setting(db, "model"))

    def labeler(self, model: int | None = None) -> tuple[Labeler, str]:
        """This one or the one in use, and a name that changes whenever its labels may."""
        if model is None:
            model = self.model_in_use()
        name = f"{__version__} {self._labeler_files.hexdigest()[:8]} {model}"
        return self.labeler_of(model), name


def flush_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def flush_folder(path: Path) -> None:
    if os.name == "posix":
        folder = os.open(path, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def keep(staged: Path, target: Path) -> None:
    """Move a file into place, so that it is there even after a power cut."""
    flush_file(staged)
    target.parent.mkdir(parents=True, exist_ok=True)
    staged.replace(target)
    flush_folder(target.parent)


def without_folder(message: str, folder: Path, name: str) -> str:
    """A refusal that names the user's own files, and not the place where we keep them."""
    message = message.replace(f"{folder}{os.sep}", "").replace(str(folder), name)
    return _COLON_BEFORE_VERB.sub(r"\1 ", message)
