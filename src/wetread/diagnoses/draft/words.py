"""Sizes, places and signals in a radiologist's words."""

from collections.abc import Collection, Iterable, Mapping

from wetread.core.lesions import BRAINSTEM, Landmark, Lesion, Side, Site
from wetread.core.signal import Signal
from wetread.diagnoses.draft.paragraph import listed

_UNPAIRED = (Site.CORPUS_CALLOSUM, Site.HYPOTHALAMUS, *BRAINSTEM)
_PLURAL = {
    Site.INSULA: "insulae",
    Site.CAUDATE: "caudate nuclei",
    Site.PUTAMEN: "putamina",
    Site.PALLIDUM: "globi pallidi",
    Site.THALAMUS: "thalami",
    Site.CEREBELLUM: "cerebellar hemispheres",
}
_SPACES = {Site.VENTRICLE: "ventricles", Site.EXTRA_AXIAL: "extra-axial space"}
_THREE_DIAMETERS_MM, _LEAST_FLUID_ML, _LEAST_LISTED_ML = 15, 1.0, 0.3
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def number(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else str(count)


def millilitres(volume: float) -> str:
    """With no more digits than an outline deserves."""
    if volume < 0.1:
        return "under 0.1 mL"
    return f"{volume:.1f} mL" if volume < 9.95 else f"{volume:.0f} mL"


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def size(lesion: Lesion) -> str:
    """Front to back, side to side and top to bottom; of a small lesion, the longest diameter."""
    if max(lesion.extent_mm) < _THREE_DIAMETERS_MM:
        return f"{lesion.diameter_mm:.0f} mm"
    wide, long, high = lesion.extent_mm
    return f"{long:.0f} x {wide:.0f} x {high:.0f} mm, {millilitres(lesion.volume_ml)}"


def sign(lesion: Lesion, signal: Signal) -> str:
    """A signal that the lesion shows; enhancement with its pattern."""
    if signal is Signal.ENHANCEMENT and lesion.enhancement:
        return f"{lesion.enhancement.label} enhancement"
    return signal.label


def is_fluid(lesion: Lesion, share: float) -> bool:
    return (lesion.fluid_ml or 0) >= max(_LEAST_FLUID_ML, share * lesion.volume_ml)


def _named(site: Site, sides: set[Side]) -> tuple[str, str]:
    """The words that lead its name, and the name. No sides means the midline."""
    one_side = next(iter(sides)) if sides in ({Side.LEFT}, {Side.RIGHT}) else None
    if site in _SPACES:
        return "the ", _SPACES[site] + (f" on the {one_side}" if one_side else "")
    if one_side and site is not Site.CORPUS_CALLOSUM:
        return f"the {one_side} ", site.label
    if site in _UNPAIRED:
        return "the ", site.label
    if sides:
        return "both ", _PLURAL.get(site, f"{site.label}s")
    return "the ", "cerebellar vermis" if site is Site.CEREBELLUM else f"medial {site.label}"


def places(sides_by_site: Mapping[Site, set[Side]]) -> str:
    """As in "both frontal lobes, the left putamen and thalamus, and the pons"."""
    groups: dict[str, list[str]] = {}
    for site, sides in sides_by_site.items():
        lead, name = _named(site, sides - {Side.MIDLINE})
        groups.setdefault(lead, []).append(name)
    parts = [lead + listed(_lobes_joined(names)) for lead, names in groups.items()]
    if len(parts) > 1 and any(" and " in part for part in parts):
        return f"{', '.join(parts[:-1])}, and {parts[-1]}"
    return listed(parts)


def _lobes_joined(names: list[str]) -> list[str]:
    """Two lobes become "frontal and parietal lobes", which lead the list."""
    lobes = [name for name in names if len(name.split()) == 2 and " lobe" in name]
    if len(lobes) < 2:
        return names
    joined = f"{listed(name.split()[0] for name in lobes)} lobes"
    return [joined, *(name for name in names if name not in lobes)]


def unsided(sites: Iterable[Site]) -> str:
    """As in "the frontal and parietal lobes and insula"."""
    return f"the {listed(_lobes_joined([_SPACES.get(site, site.label) for site in sites]))}"


def sides_at_sites(lesions: Collection[Lesion]) -> dict[Site, set[Side]]:
    """The main site of each, and any other that holds much of one."""
    sides_by_site: dict[Site, set[Side]] = {}
    for lesion in lesions:
        for site, volume in lesion.sites.items():
            if site is lesion.site or volume >= _LEAST_LISTED_ML:
                sides_by_site.setdefault(site, set()).add(lesion.side)
    return sides_by_site


def places_of(lesions: Collection[Lesion]) -> str:
    return places(sides_at_sites(lesions))


def main_place(lesion: Lesion) -> str:
    """Where it is centred, by its landmark if that is the usual name."""
    side = f"{lesion.side} " if lesion.side in (Side.LEFT, Side.RIGHT) else ""
    if Landmark.SPLENIUM in lesion.landmarks and lesion.site is Site.CORPUS_CALLOSUM:
        return "the splenium of the corpus callosum"
    for landmark in (Landmark.EXTERNAL_CAPSULE, Landmark.CEREBELLAR_PEDUNCLE):
        if landmark in lesion.landmarks and lesion.volume_ml < 1:
            return f"the {side}{landmark.label}"
    return places({lesion.site: {lesion.side}})
