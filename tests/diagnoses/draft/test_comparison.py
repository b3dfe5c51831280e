from dataclasses import replace

from wetread.core.changes import Changes, FollowedLesion, Trend, UncomparedLesion, Volumes
from wetread.core.lesions import Lesion, Side, Site
from wetread.core.sequences import Sequence
from wetread.core.signal import Signal
from wetread.diagnoses.draft.comparison import draft_comparison

FLAIR = Changes(signals=(Signal.FLAIR_INCREASED,), coverage={Sequence.FLAIR: 1.0})
HERE = (0.0, 0.0, 0.0)


def followed(change, volumes, side=Side.LEFT, **others):
    volume = volumes.later or volumes.earlier
    sites, signals = {Site.FRONTAL: volume}, {Signal.FLAIR_INCREASED: volume}
    lesion = Lesion(volume, 6.0, (5.0, 5.0, 5.0), HERE, HERE, side, sites, signals)
    one = FollowedLesion(lesion, change, volumes, 4.0, None, (), None, Sequence.FLAIR, HERE)
    return replace(one, **others)


def test_each_kind_of_change_is_told_with_its_side_and_size():
    each = (
        followed(Trend.NEW, Volumes(0, gained=0.1), Side.RIGHT),
        followed(Trend.LARGER, Volumes(4, gained=2)),
        followed(Trend.RESOLVED, Volumes(0, lost=0.1)),
        followed(Trend.STABLE, Volumes(1)),
    )
    assert draft_comparison(replace(FLAIR, each=each), 183) == (
        "Comparison is made with the study of 6 months before, on FLAIR. There is one new lesion, "
        "in the right frontal lobe (6 mm). A lesion in the left frontal lobe is larger, from "
        "4.0 mL to 6.0 mL. One lesion has resolved, in the left frontal lobe (6 mm). One other "
        "lesion is stable. The lesion load was 5.1 mL, and is now 7.1 mL. "
        "Enhancement was not compared."
    )


def test_a_stable_lesion_that_begins_to_enhance_or_bleeds_is_told():
    signs = {"new_enhancement": True, "new_signals": (Signal.SUSCEPTIBILITY,)}
    one = followed(Trend.STABLE, Volumes(1), enhancing=Volumes(0, gained=0.2), **signs)
    draft = draft_comparison(replace(FLAIR, each=(one,), signals=(Signal.ENHANCEMENT,)), None)
    assert "There is new enhancement in one lesion" in draft and "No new enh" not in draft
    assert "There is new susceptibility" in draft


def test_what_was_not_compared_is_said_and_is_never_resolved():
    unseen = UncomparedLesion(followed(Trend.STABLE, Volumes(1)).lesion, "earlier")
    changes = replace(FLAIR, not_compared=(unseen,), coverage={Sequence.FLAIR: 0.7})
    draft = draft_comparison(changes, None)
    assert "about 70% on FLAIR" in draft and "could not be compared" in draft
    assert "resolved" not in draft and "No new lesion is detected in the part" in draft
