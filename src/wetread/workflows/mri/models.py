"""The networks and thresholds that an MRI job runs with: shipped, or the user's own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from wetread.core.errors import InputError
from wetread.core.host.paths import Paths, as_paths
from wetread.core.sequences import Sequence
from wetread.formats.files import write_bytes
from wetread.formats.text import read_text
from wetread.mri.anatomy.model import AnatomyModel
from wetread.mri.features.thresholds import Thresholds, parse_thresholds, shipped_text
from wetread.mri.networks.runtime import Network, shipped


def read_network(path: Path) -> Network:
    try:
        return Network(path.read_bytes())
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path}: cannot be used as a model: {cause}. Check the path.") from error


@dataclass(frozen=True)
class Models:
    own: Mapping[str, Network]
    """By task; each takes the place of the shipped network for that task."""

    @classmethod
    def load(cls, paths: Paths = ()) -> "Models":
        """From ONNX files that `wetread train` wrote, or folders of them."""
        own: dict[str, Network] = {}
        for path in as_paths(paths):
            files = sorted(path.glob("*.onnx")) if path.is_dir() else [path]
            if not files:
                raise InputError(f"{path}: holds no .onnx model. Give what `wetread train` wrote.")
            own |= {network.plan.task: network for network in map(read_network, files)}
        return cls(own)

    def __getitem__(self, task: str) -> Network:
        return self.own.get(task) or shipped(str(task))

    @property
    def anatomy(self) -> AnatomyModel:
        return AnatomyModel(self["head"], self["nuclei"])

    def detectors(self, sequences: Iterable[Sequence]) -> dict[Sequence, Network]:
        return {sequence: self[sequence] for sequence in sequences}


def load_thresholds(path: str | Path | None) -> Thresholds:
    text = "" if path is None else read_text(Path(path))
    try:
        return parse_thresholds(text)
    except InputError as error:
        raise InputError(
            f"{path}: cannot be used as thresholds: {error}. "
            "Start from the file that `wetread thresholds -o FILE` writes."
        ) from error


def thresholds(output: str | Path | None = None, *, overwrite: bool = False) -> str:
    """Give the shipped thresholds, at which a nucleus counts as abnormal, as editable text.

    Parameters
    ----------
    output : path, optional
        A TOML file to write them to. Edit it, and give it to `diagnose` as `thresholds`.
    overwrite : bool
        Replace `output` if it exists.

    Returns
    -------
    str
        The thresholds in TOML, with comments that explain each.

    Raises
    ------
    InputError
        If `output` cannot be written, or exists and `overwrite` is not set.

    Examples
    --------
    >>> import tomllib
    >>> tomllib.loads(thresholds())["percent"]["flair_increased"]["thalamus"]
    2.0
    """
    if output is not None:
        write_bytes(Path(output), shipped_text().encode(), overwrite=overwrite)
    return shipped_text()
