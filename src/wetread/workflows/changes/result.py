"""What `changes` returns, and its changes.json."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from wetread.core.changes import Changes, FollowedLesion, Trend, UncomparedLesion
from wetread.diagnoses.draft import comparison

if TYPE_CHECKING:
    from wetread.workflows.mri.views import StudyView

FORMAT = 1
RESULT_NAME = "changes.json"
STATES_NAME, LESIONS_NAME, COMPARED_NAME = (
    "changes.nii.gz",
    "changed_lesions.nii.gz",
    "compared.nii.gz",
)
RESULT_FILES = (RESULT_NAME, "index.html", STATES_NAME, LESIONS_NAME, COMPARED_NAME)


@dataclass(frozen=True, eq=False)
class ChangesResult:
    changes: Changes
    interval_days: int | None
    """None where the headers do not tell."""
    warnings: tuple[str, ...]
    sequences: Mapping[str, Mapping[str, Any]]
    """What was read of the "earlier" and of the "later" study."""
    quality: Mapping[str, Any]
    provenance: Mapping[str, Any]
    view: "StudyView | None" = field(default=None, repr=False)
    """The slices of the page, where one was written."""

    @property
    def lesions(self) -> tuple[FollowedLesion, ...]:
        """The new ones first, then the larger, smaller, resolved and stable."""
        return self.changes.each

    @property
    def not_compared(self) -> tuple[UncomparedLesion, ...]:
        return self.changes.not_compared

    @property
    def counts(self) -> dict[Trend, int]:
        return {change: len(self.changes.that_are(change)) for change in Trend}

    @property
    def alerts(self) -> tuple[str, ...]:
        """What the counts do not tell, such as new enhancement or a part that was not compared."""
        return (
            *comparison.new_signs(self.changes),
            *comparison.whole_brain_changes(self.changes),
            *comparison.limits(self.changes),
        )

    @property
    def comparison(self) -> str:
        """A draft of the report's Comparison paragraph."""
        return comparison.draft_comparison(self.changes, self.interval_days)

    def to_json(self) -> dict[str, Any]:
        changes = self.changes
        enhancing = changes.enhancing
        return {
            "format": FORMAT,
            "alerts": list(self.alerts),
            "warnings": list(self.warnings),
            "comparison": self.comparison,
            "interval_days": self.interval_days,
            "counts": self.counts,
            "load": changes.load.to_json(),
            "enhancing_load": enhancing and enhancing.to_json(),
            "new_enhancement": changes.new_enhancement,
            "lesions": [lesion.to_json() for lesion in self.lesions],
            "not_compared": [lesion.to_json() for lesion in self.not_compared],
            "compared": {"signals": list(changes.signals), "coverage": dict(changes.coverage)},
            "midline_shift_mm": dict(
                zip(("earlier", "later"), changes.midline_shift_mm, strict=True)
            ),
            "ventricles_ml": dict(zip(("earlier", "later"), changes.ventricles_ml, strict=True)),
            "sequences": self.sequences,
            "quality": self.quality,
            "provenance": self.provenance,
        }
