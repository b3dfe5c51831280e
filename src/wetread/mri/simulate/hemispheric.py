"""Simulated lesions that lie anywhere in the brain. The signal ranges are model-written."""

from collections.abc import Callable, Mapping

import numpy as np

from wetread.core.images import Floats
from wetread.mri.anatomy.guides import Guide
from wetread.mri.simulate.fields import smooth_noise, soft_inside
from wetread.mri.simulate.lesions import Change, draw_change, edema
from wetread.mri.simulate.shapes import Shapes

# Bright on DWI by T2 shine-through alone, since ADC is raised.
_GLIOSIS = {"t1": (0.6, 0.95), "t2": (1.5, 2.4), "dwi": (0.9, 1.45), "adc": (1.3, 1.9)}
_ISCHEMIA = {"t1": (0.75, 0.95), "flair": (1.2, 1.8), "t2": (1.4, 2.0), "adc": (0.4, 0.9)}


def _beside_ventricles(shapes: Shapes) -> Floats:
    return np.clip(6 * shapes.blurred(shapes.guides.data[Guide.VENTRICLE], 4), 0, 1)


def _mottled(shapes: Shapes, share: Floats, most: float) -> Floats:
    """Weaker in places, by up to `most`."""
    rng = shapes.rng
    weaker = np.clip(0.4 + 0.6 * smooth_noise(rng, shapes.grid, rng.uniform(4, 12)), 0, 1)
    mottled: Floats = share * (1 - rng.uniform(0, most) * weaker)
    return mottled


def _plaques(shapes: Shapes) -> list[Change]:
    """Demyelination or small vessel disease: spots from 3 mm, many of them at the ventricles."""
    rng, white, changes = shapes.rng, shapes.white, []
    for where in (white, white, white * _beside_ventricles(shapes)):
        distance = shapes.spots(where, 4, (1.4, rng.uniform(2.2, 6.5)))
        share = soft_inside(distance, rng.uniform(0.4, 1.1)) * np.maximum(white, shapes.tissue / 2)
        share = _mottled(shapes, share, 0.3)
        changes.append(draw_change(shapes, share, (0.3, 1), flair=(1.22, 1.85), **_GLIOSIS))
    return changes


def _confluent(shapes: Shapes) -> list[Change]:
    """White matter disease that spreads out from the ventricles."""
    rng = shapes.rng
    near = shapes.blurred(shapes.guides.data[Guide.VENTRICLE], rng.uniform(4, 9))
    field = 4 * np.sqrt(near) + 0.5 * smooth_noise(rng, shapes.grid, rng.uniform(7, 16))
    share = np.clip((field - rng.uniform(1.1, 2)) / rng.uniform(0.3, 0.8), 0, 1) * shapes.white
    share = _mottled(shapes, share, 0.3)
    return [draw_change(shapes, share, (0.5, 1), flair=(1.3, 1.9), **_GLIOSIS)]


def _emboli(shapes: Shapes) -> list[Change]:
    """Small fresh infarcts."""
    rng, changes = shapes.rng, []
    cortex = shapes.tissue * (shapes.guides.data[Guide.CORTEX] > 0.4)
    for where, brightness in ((shapes.tissue, (1.35, 2)), (cortex, (1.5, 2.8))):
        distance = shapes.spots(where, 4, (1.8, rng.uniform(2.5, 8)))
        share = _mottled(shapes, shapes.inside(distance, rng.uniform(0.5, 1.2)), 0.4)
        changes.append(draw_change(shapes, share, (0, 0.7), dwi=brightness, **_ISCHEMIA))
    return changes


def _brainstem_infarct(shapes: Shapes) -> list[Change]:
    """Fresh, and often on or beside the midline, where the two sides cannot be compared."""
    rng, where = shapes.rng, shapes.brainstem()
    distance = shapes.spots(where * (np.abs(shapes.x) < rng.choice([5, 14])), 2, (2.5, 7))
    share = _mottled(shapes, shapes.inside(distance, rng.uniform(0.5, 1.2)), 0.4)
    return [draw_change(shapes, share, (0, 0.7), dwi=(1.5, 2.8), **_ISCHEMIA)]


def _territorial(shapes: Shapes) -> list[Change]:
    """A fresh infarct that fills its territory, or follows the cortex, or comes in patches."""
    rng, share, pattern = shapes.rng, shapes.territory(), shapes.rng.random()
    if pattern < 0.25:
        share *= np.clip(3 * shapes.guides.data[Guide.CORTEX] - 0.6, 0, 1)
    elif pattern < 0.5:
        share *= np.clip(0.6 + 1.5 * smooth_noise(rng, shapes.grid, rng.uniform(5, 12)), 0, 1)
    brightness = (1.4, 2.1) if rng.random() < 0.5 else (2.0, 3.6)
    share = _mottled(shapes, share, 0.4)
    return [draw_change(shapes, share, (0, 0.6), dwi=brightness, **_ISCHEMIA)]


def _old_infarct(shapes: Shapes) -> list[Change]:
    """A cavity of fluid in a rim of gliosis."""
    rng = shapes.rng
    whole = shapes.territory()
    sulci = 0.6 * (1 - shapes.tissue) if whole.max() > 0.5 else 0
    depth = shapes.blurred(whole + sulci, 3)
    depth += rng.uniform(0, 0.1) * smooth_noise(rng, shapes.grid, 6)
    cavity = whole * np.clip((depth - rng.uniform(0.5, 0.85)) / 0.1, 0, 1)
    fluid = {"t1": (0.15, 0.5), "flair": (0.1, 0.5), "t2": (2.3, 5.5), "dwi": (0.2, 0.5)}
    return [
        draw_change(shapes, whole, (0.5, 1), flair=(1.3, 1.9), **_GLIOSIS),
        draw_change(shapes, cavity, (1, 1), adc=(2.8, 3.8), **fluid),
    ]


def _microbleeds(shapes: Shapes) -> list[Change]:
    distance = shapes.spots(shapes.tissue, 14, (1.5, 4.0))
    return [draw_change(shapes, shapes.inside(distance, 0.5), gre=(0.03, 0.45))]


def _metastases(shapes: Shapes) -> list[Change]:
    """Enhancing nodules and rings from 4 mm, with or without edema."""
    rng = shapes.rng
    distance = shapes.spots(shapes.tissue, 5, (1.8, rng.uniform(3, 12)))
    # Some show on no scan but the post-contrast one.
    before = {"t1": (0.65, 0.95), "flair": (1.2, 1.7)} if rng.random() < 0.7 else {}
    changes = [edema(shapes, shapes.inside(distance / 1.7))] if rng.random() < 0.3 else []
    solid = (0.5, 1) if before else (0, 0)
    changes.append(draw_change(shapes, shapes.inside(distance), solid, t1c=(1.3, 2.4), **before))
    if rng.random() < 0.35:
        core = shapes.inside(distance / rng.uniform(0.5, 0.75))
        changes.append(draw_change(shapes, core, (1, 1), t1=(0.45, 0.8), flair=(1.2, 1.9)))
    return changes


def _dural_mass(shapes: Shapes) -> list[Change]:
    """A meningioma: it enhances evenly, and sits on the inside of the skull."""
    rng, inside = shapes.rng, shapes.guides.data[Guide.INTRACRANIAL]
    surface = ((inside > 0.6) & (inside < 0.9)).astype(np.float32)
    distance = shapes.distance(shapes.somewhere(surface), rng.uniform(9, 25))
    share = soft_inside(distance, 0.12) * np.clip(4 * inside - 1, 0, 1)
    signal = {"t1": (0.65, 0.9), "t1c": (1.5, 2.4), "flair": (1.3, 1.7), "t2": (1.3, 1.9)}
    return [draw_change(shapes, share, (1, 1), **signal)]


def _subdural(shapes: Shapes) -> list[Change]:
    """A crescent of subacute blood that lies on the brain, with no line of bone between."""
    rng, inside = shapes.rng, shapes.guides.data[Guide.INTRACRANIAL]
    depth = shapes.blurred(inside, rng.uniform(5, 9))
    convexity = (depth < 0.7) & (inside > 0.5) & (shapes.z > -10)
    distance = shapes.distance(shapes.somewhere(convexity.astype(np.float32)), rng.uniform(35, 70))
    reach = 0.4 + rng.uniform(0.3, 0.5) * np.clip(1 - distance**2, 0, 1)
    share = np.clip((reach - depth) / 0.05, 0, 1) * np.clip(4 * inside - 1.5, 0, 1) * (distance < 1)
    signal = {"t1": (1.3, 2.1), "flair": (1.5, 2.4), "t2": (1.8, 3), "gre": (0.3, 1.2)}
    return [draw_change(shapes, share, (1, 1), **signal)]


def _subarachnoid(shapes: Shapes) -> list[Change]:
    """Blood or pus that fills the sulci of one region, where FLAIR should be black."""
    rng, guides = shapes.rng, shapes.guides.data
    under_skull = np.clip(8 * shapes.blurred(guides[Guide.INTRACRANIAL], 3) - 6, 0, 1)
    sulci = (1 - shapes.tissue) * under_skull * np.clip(1 - 6 * guides[Guide.VENTRICLE], 0, 1)
    distance = shapes.distance(shapes.somewhere(sulci), rng.uniform(15, 45))
    share = np.minimum(1.5 * shapes.blurred(sulci, 0.7), 1) * soft_inside(distance, 0.3)
    return [draw_change(shapes, share, (1, 1), flair=(1.5, 2.2))]


HEMISPHERIC_KINDS: Mapping[str, Callable[[Shapes], list[Change]]] = {
    "plaques": _plaques,
    "confluent": _confluent,
    "emboli": _emboli,
    "brainstem_infarct": _brainstem_infarct,
    "territorial": _territorial,
    "old_infarct": _old_infarct,
    "microbleeds": _microbleeds,
    "metastases": _metastases,
    "dural_mass": _dural_mass,
    "subdural": _subdural,
    "subarachnoid": _subarachnoid,
}
