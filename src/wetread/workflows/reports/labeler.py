"""Loading the labeler, and running it on some of a run's reports in any process."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from wetread.core.host.paths import File
from wetread.core.reports import FINDINGS, LATER_UNREAD, OK, READABLE, Priority, Report
from wetread.reports.labeler import Batch, Labeler
from wetread.workflows.reports.inputs import batches
from wetread.workflows.reports.prioritize import load_priority_rules
from wetread.workflows.workers.failures import Result
from wetread.workflows.workers.tasks import in_order


def load_labeler(model: File = None, priority_rules: File = None) -> Labeler:
    """Load the labeler, for reports that are in memory.

    Parameters
    ----------
    model : path, optional
        A model from `train_labeler`. The default is the shipped one.
    priority_rules : path, optional
        Your own priority rules.

    Returns
    -------
    Labeler
        Its `label(texts)` gives each text's `findings`, `priority` and `status`. Threads may share
        one.

    Raises
    ------
    InputError
        If the model or the rules cannot be read.

    Examples
    --------
    >>> [labels] = load_labeler().label(["Acute left subdural hematoma."])
    >>> labels.findings["hemorrhage"].state == "present"
    True
    """
    local = None
    if model is not None:
        from wetread.reports.training.model_file import load_model  # it loads SciPy

        local = load_model(Path(model))
    return Labeler(
        local, load_priority_rules(priority_rules, local.findings if local else FINDINGS)
    )


class ReportTexts(NamedTuple):
    """What labelling needs of some reports. It reaches a worker far quicker than they would."""

    texts: list[str]
    exams: list[str]
    statuses: list[str]

    @classmethod
    def of(cls, reports: Sequence[Report]) -> "ReportTexts":
        return cls(
            [r.text for r in reports], [r.exam for r in reports], [r.status for r in reports]
        )

    def label(self, labeler: Labeler, evidence: bool = False) -> Batch:
        """Labels whose statuses also tell of what went wrong in reading, and of superseding."""
        pairs = zip(self.texts, self.statuses, strict=True)
        texts = [text if status in (*READABLE, LATER_UNREAD) else "" for text, status in pairs]
        batch = labeler.label_plain(texts, evidence, self.exams)
        statuses = [
            found if given in READABLE and found != OK else given
            for given, found in zip(self.statuses, batch.statuses, strict=True)
        ]
        # A later version may add a finding, so only a report that is pressing already may stand.
        rules = list(batch.rules)
        for at, rule in enumerate(batch.rules):
            is_pressing = rule.priority in (Priority.CRITICAL, Priority.URGENT)
            if statuses[at] == LATER_UNREAD and batch.statuses[at] == OK and is_pressing:
                statuses[at], rules[at] = OK, replace(rule, reason=f"{rule.reason}; {LATER_UNREAD}")
        return replace(batch, statuses=statuses, rules=rules)


@dataclass(frozen=True)
class LabelJob:
    """All that a process needs to label some of a run's reports."""

    model: Path | None
    priority_rules: Path | None
    evidence: bool
    explain: bool = False
    started: float = field(default_factory=time.time, repr=False)
    """Tells runs apart, since the files may change between them."""

    @property
    def findings(self) -> Sequence[str]:
        return _labeler_of(self).findings

    def label(self, reports: ReportTexts) -> Batch:
        labeler = _labeler_of(self)
        batch = reports.label(labeler, self.evidence)
        if self.explain:
            return replace(batch, explanations=labeler.explain(reports.texts))
        return batch


@lru_cache(4)
def _labeler_of(job: LabelJob) -> Labeler:
    """Loaded once per process, even where threads have several runs going."""
    return load_labeler(job.model, job.priority_rules)


def labelled_in_order(
    label: Callable[[ReportTexts], Result], reports: Iterable[Report], workers: int | None
) -> Iterator[tuple[list[Report], Result]]:
    """The reports, some at a time, with what `label` gives for them in this or another process."""
    sent: deque[list[Report]] = deque()

    def texts() -> Iterator[ReportTexts]:
        for some in batches(reports):
            sent.append(some)
            yield ReportTexts.of(some)

    for result in in_order(label, texts(), workers):
        yield sent.popleft(), result
