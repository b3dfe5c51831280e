"""Simulated lesions, consistent across sequences. The signal ranges are model-written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from wetread.core.images import Floats
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.guides import NUCLEUS_GUIDES, Guide
from wetread.mri.simulate.fields import smooth_noise
from wetread.mri.simulate.shapes import Shapes

Range = tuple[float, float]
_STRIATUM = (Guide.CAUDATE, Guide.PUTAMEN)
_LENTIFORM = (Guide.PUTAMEN, Guide.PALLIDUM)


@dataclass(frozen=True, eq=False)
class Change:
    """One part of a lesion: where it lies, and what it multiplies each sequence by."""

    share: Floats
    gains: Mapping[Sequence, float]
    solid: float = 0.0
    """How far it replaces the tissue's own signal, and so acts on white matter's instead."""

    def gain(self, sequence: Sequence) -> float:
        """With no gain of their own, post-contrast T1 follows T1, and T2 outdoes FLAIR."""
        if sequence in self.gains:
            return self.gains[sequence]
        if sequence is Sequence.T2:
            return float(self.gain(Sequence.FLAIR) ** 1.4)
        return self.gain(Sequence.T1) if sequence is Sequence.T1C else 1.0


@dataclass(frozen=True, eq=False)
class SimulatedLesion:
    changes: tuple[Change, ...]

    @property
    def share(self) -> Floats:
        whole: Floats = np.max([change.share for change in self.changes], axis=0)
        return whole

    def applied(self, voxels: Floats, sequence: Sequence) -> Floats:
        """A scan with white matter at 1, with the lesion in it. Later parts cover earlier ones."""
        result = voxels
        for change in self.changes:
            gain = change.gain(sequence)
            # Enhancement must be the only thing that tells the two T1 scans apart.
            solid = change.solid if gain != 1 else 0
            result = result + change.share * ((voxels + solid * (1 - voxels)) * gain - result)
        return result


def draw_change(shapes: Shapes, share: Floats, solid: Range = (0, 0), **gains: Range) -> Change:
    """A change whose gain for each named sequence is drawn from its range."""
    rng = shapes.rng
    uneven = 1 - rng.uniform(0, 0.12) * np.abs(smooth_noise(rng, shapes.grid, rng.uniform(4, 10)))
    drawn = {Sequence(name): rng.uniform(*limits) for name, limits in gains.items()}
    return Change((share * uneven).astype(np.float32), drawn, rng.uniform(*solid))


def _pick(shapes: Shapes, *patterns: tuple[Guide, ...]) -> tuple[Guide, ...]:
    return patterns[shapes.rng.integers(len(patterns))]


def _cytotoxic(shapes: Shapes, share: Floats) -> Change:
    return draw_change(
        shapes, share, (0.2, 0.8), t1=(0.7, 0.9), flair=(1.25, 1.8), dwi=(1.5, 2.3), adc=(0.45, 0.7)
    )


def edema(shapes: Shapes, share: Floats) -> Change:
    return draw_change(
        shapes, share, (0.5, 1), t1=(0.6, 0.85), flair=(1.35, 2.0), gre=(1, 1.2), adc=(1.4, 2.0)
    )


def _prion(shapes: Shapes) -> list[Change]:
    """Creutzfeldt-Jakob disease: faint on FLAIR, plain on DWI."""
    share = shapes.patchy(shapes.nuclei(_pick(shapes, _STRIATUM, _STRIATUM, (Guide.CAUDATE,))))
    if shapes.rng.random() < 0.3:
        share = np.maximum(share, shapes.medial_thalami())
    return [
        draw_change(shapes, share, (0, 0.4), flair=(1.2, 1.45), dwi=(1.5, 2.1), adc=(0.55, 0.75))
    ]


def _anoxia(shapes: Shapes) -> list[Change]:
    which = _pick(shapes, _STRIATUM, NUCLEUS_GUIDES, (*_STRIATUM, Guide.THALAMUS), (Guide.PUTAMEN,))
    return [_cytotoxic(shapes, shapes.patchy(shapes.nuclei(which)))]


def _carbon_monoxide(shapes: Shapes) -> list[Change]:
    share = shapes.patchy(shapes.nuclei([Guide.PALLIDUM]))
    gains = {"t1": (0.55, 0.85), "flair": (1.25, 1.9), "dwi": (1.6, 2.3), "adc": (0.45, 0.7)}
    return [draw_change(shapes, share, (0.7, 1), **gains)]


def _wernicke(shapes: Shapes) -> list[Change]:
    return [draw_change(shapes, shapes.medial_thalami(), flair=(1.25, 1.7), dwi=(1.1, 1.35))]


def _thalamic_edema(shapes: Shapes) -> list[Change]:
    """Deep vein thrombosis, encephalitis, or glioma of both thalami."""
    return [edema(shapes, shapes.patchy(shapes.nuclei([Guide.THALAMUS])))]


def _manganese(shapes: Shapes) -> list[Change]:
    return [draw_change(shapes, shapes.nuclei([Guide.PALLIDUM]), t1=(1.17, 1.5))]


def _hyperglycemia(shapes: Shapes) -> list[Change]:
    which = _pick(shapes, _STRIATUM, (Guide.PUTAMEN,), _LENTIFORM)
    share = shapes.nuclei(which, one_side=shapes.rng.random() < 0.8)
    return [draw_change(shapes, share, (0.2, 0.7), t1=(1.22, 1.55))]


def _mineral(shapes: Shapes) -> list[Change]:
    """Calcium, or iron beyond what age brings."""
    which = _pick(shapes, _LENTIFORM, NUCLEUS_GUIDES, (*_STRIATUM, Guide.PALLIDUM))
    t1 = (1.2, 1.5) if shapes.rng.random() < 0.5 else (1, 1)
    share = shapes.patchy(shapes.nuclei(which))
    return [draw_change(shapes, share, t1=t1, flair=(0.45, 1), gre=(0.15, 0.5), dwi=(0.4, 0.8))]


def _infarct(shapes: Shapes) -> list[Change]:
    return [_cytotoxic(shapes, shapes.infarct())]


def _lacune(shapes: Shapes) -> list[Change]:
    distance = shapes.distance(shapes.point(0.9), shapes.rng.uniform(3, 7.5))
    cavity = {"t1": (0.25, 0.55), "flair": (0.15, 0.45), "t2": (2.3, 5), "dwi": (0.3, 0.5)}
    return [
        draw_change(
            shapes, shapes.inside(distance / 1.45), (0.5, 1), t1=(0.8, 0.95), flair=(1.1, 1.6)
        ),
        draw_change(shapes, shapes.inside(distance), (1, 1), adc=(2.8, 3.6), **cavity),
    ]


def _bleed(shapes: Shapes) -> list[Change]:
    """Acute, subacute or chronic blood."""
    rng = shapes.rng
    distance = shapes.distance(shapes.point(0.75), np.exp(rng.uniform(np.log(3), np.log(18))))
    stage = rng.integers(3)
    t1, flair = [((0.8, 1.0), (0.4, 1.3)), ((1.35, 2.1), (1.3, 2.0)), ((0.45, 0.8), (0.25, 0.6))][
        stage
    ]
    signal = {"t1": t1, "flair": flair, "dwi": (0.3, 1.0)}
    changes = [edema(shapes, shapes.inside(distance / rng.uniform(1.2, 1.6)))] if stage < 2 else []
    changes.append(draw_change(shapes, shapes.inside(distance), (1, 1), gre=(0.08, 0.4), **signal))
    if stage == 1 and rng.random() < 0.5:
        changes.append(
            draw_change(shapes, shapes.inside(distance / 0.6), (1, 1), gre=(0.7, 1.4), **signal)
        )
    return changes


def _mass(shapes: Shapes) -> list[Change]:
    """An enhancing mass in its edema, solid or with a necrotic centre."""
    rng = shapes.rng
    centre, radius = shapes.point(0.7), rng.uniform(6, 18)
    distance = shapes.distance(centre, radius)
    tumor = {"t1": (0.6, 0.82), "flair": (1.25, 1.7), "dwi": (1.0, 1.3), "adc": (1.0, 1.4)}
    necrosis = {"t1": (0.4, 0.65), "flair": (0.9, 1.9), "adc": (2, 3)}
    changes = [
        edema(shapes, shapes.inside(shapes.distance(centre, radius * rng.uniform(1.2, 1.9)))),
        draw_change(shapes, shapes.inside(distance), (1, 1), t1c=(1.4, 2.2), **tumor),
    ]
    if rng.random() < 0.6:
        changes.append(draw_change(shapes, shapes.inside(distance / 0.6), (1, 1), **necrosis))
    return changes


def _unnamed(shapes: Shapes) -> list[Change]:
    """Any nuclei, brighter or darker, so that the networks learn more than the named diseases."""
    rng = shapes.rng
    which = rng.choice(NUCLEUS_GUIDES, rng.choice([1, 1, 1, 2, 3]), replace=False)
    share = shapes.patchy(shapes.nuclei(which, one_side=rng.random() < 0.25))
    if rng.random() < 0.25:
        share = shapes.inside(shapes.distance(shapes.point(0.8), rng.uniform(3.5, 12)))
    t1 = (1.18, 1.55) if rng.random() < 0.5 else (0.5, 0.82)
    flair = (1.22, 1.65) if rng.random() < 0.75 else (0.3, 0.7)
    diffusion = {"dwi": (1.25, 2.0), "adc": (0.45, 0.75)}
    signal = {"t1": t1, "flair": flair, "gre": (0.25, 0.7), **diffusion}
    if t1[0] < 1 and rng.random() < 0.75:  # it enhances, or is merely dark before contrast
        signal["t1c"] = (1.35, 2.0) if rng.random() < 0.6 else (0.9, 1.05)
    return [draw_change(shapes, share, **signal)]


def _enhancing_nuclei(shapes: Shapes) -> list[Change]:
    """They show on no scan but the post-contrast one."""
    rng = shapes.rng
    which = rng.choice(NUCLEUS_GUIDES, rng.integers(1, 3), replace=False)
    share = shapes.patchy(shapes.nuclei(which, one_side=rng.random() < 0.4))
    return [draw_change(shapes, share, t1c=(1.3, 2.0))]


def _dark_nuclei(shapes: Shapes) -> list[Change]:
    """One kind of nucleus is darker than its neighbours, which iron alone does not explain."""
    rng = shapes.rng
    share = shapes.nuclei([rng.choice(NUCLEUS_GUIDES)], one_side=rng.random() < 0.2)
    return [draw_change(shapes, share, t1=(0.55, 0.82), flair=(0.45, 0.72), gre=(0.4, 0.7))]


KINDS: Mapping[str, Callable[[Shapes], list[Change]]] = {
    "prion": _prion,
    "anoxia": _anoxia,
    "carbon_monoxide": _carbon_monoxide,
    "wernicke": _wernicke,
    "thalamic_edema": _thalamic_edema,
    "manganese": _manganese,
    "hyperglycemia": _hyperglycemia,
    "mineral": _mineral,
    "infarct": _infarct,
    "lacune": _lacune,
    "bleed": _bleed,
    "mass": _mass,
    "enhancing_nuclei": _enhancing_nuclei,
    "dark_nuclei": _dark_nuclei,
    "unnamed": _unnamed,
}


def draw_lesion(kind: str, shapes: Shapes) -> SimulatedLesion:
    return SimulatedLesion(tuple(KINDS[kind](shapes)))


def textbook_prion(shapes: Shapes) -> SimulatedLesion:
    """Both striata, plainly, with nothing left to chance."""
    share = shapes.blurred(shapes.guides.data[list(_STRIATUM)].sum(axis=0), 0.7)
    gains = {Sequence.FLAIR: 1.45, Sequence.DWI: 1.8, Sequence.ADC: 0.6}
    return SimulatedLesion((Change(share**2, gains, solid=0.3),))


def textbook_glioma(shapes: Shapes) -> SimulatedLesion:
    """A necrotic, ring-enhancing mass in its edema, in the left parietal lobe."""
    centre = np.array([-33, -52, 32], np.float32)
    mass, around = shapes.distance(centre, 17), shapes.distance(centre, 27)
    swelling = {Sequence.T1: 0.75, Sequence.FLAIR: 1.7}
    tumor = {Sequence.T1: 0.7, Sequence.T1C: 1.9, Sequence.FLAIR: 1.5}
    necrosis = {Sequence.T1: 0.5, Sequence.FLAIR: 1.3}
    changes = (
        Change(shapes.inside(around), swelling, solid=0.8),
        Change(shapes.inside(mass), tumor, solid=1),
        Change(shapes.inside(mass / 0.65), necrosis, solid=1),
    )
    return SimulatedLesion(changes)
