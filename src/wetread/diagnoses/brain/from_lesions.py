"""The whole-brain features that a study's lesions give. What is not measured stays unknown."""

from statistics import median

from wetread.core.differential import ImageDetail
from wetread.core.features import CLEAR_SIGNAL, LESION, Features, FeatureValue
from wetread.core.lesions import (
    BRAINSTEM,
    DEEP_GRAY,
    LEAST_SHIFT_MM,
    LOBES,
    UNEQUAL_VENTRICLES,
    Depth,
    Enhancement,
    Landmark,
    Lesion,
    Lesions,
    Side,
    Site,
    fullness,
)
from wetread.core.signal import Signal
from wetread.diagnoses.brain.main_lesions import (
    LARGE_ML,
    MASS_ML,
    WHITE_MATTER,
    is_white_matter_disease,
    led_by_mass,
    main_and_others,
    on_t2_alone,
    scattered_spots,
)
from wetread.diagnoses.draft.groups import DIFFUSION, LesionGroup, is_confluent
from wetread.diagnoses.draft.words import is_fluid

_Chances = dict[str, float]
"""By feature, the chance of yes."""

SITES_OF_FEATURE: dict[str, tuple[Site, ...]] = {
    "cerebral_lobe": (*LOBES, Site.MESIAL_TEMPORAL),
    "temporal_lobe": (Site.TEMPORAL, Site.MESIAL_TEMPORAL),
    "mesial_temporal": (Site.MESIAL_TEMPORAL,),
    "brainstem": BRAINSTEM,
    **{
        site.value: (site,)
        for site in Site
        if site not in (*DEEP_GRAY, Site.TEMPORAL, Site.MESIAL_TEMPORAL)
    },
}
_DEPTHS = {
    "cortex": (Depth.CORTEX,),
    "white_matter": WHITE_MATTER,
    "juxtacortical": (Depth.JUXTACORTICAL,),
    "deep_white_matter": (Depth.DEEP,),
    "periventricular": (Depth.PERIVENTRICULAR,),
}
_LANDMARKS = {
    Landmark.SPLENIUM: "splenium",
    Landmark.TEMPORAL_POLE: "temporal_pole",
    Landmark.EXTERNAL_CAPSULE: "external_capsule",
    Landmark.PULVINAR: "pulvinar",
    Landmark.PARAMEDIAN_THALAMUS: "medial_thalamus",
    Landmark.CEREBELLAR_PEDUNCLE: "cerebellar_peduncle",
}
_TELLING_IF_SPARED = _LANDMARKS.keys() - {Landmark.SPLENIUM, Landmark.CEREBELLAR_PEDUNCLE}
# By the name of each signal: its feature, and the paper's feature that sees it in the nuclei.
FEATURES_OF_SIGNAL = {
    "t1_increased": ("t1_bright", "t1"),
    "t1_decreased": ("t1_dark", "t1"),
    "flair_increased": ("t2_bright", "flair"),
    "t2_increased": ("t2_bright", "flair"),
    "susceptibility": ("blood", "susceptibility"),
    "enhancement": ("enhances", "enhancement"),
    "restricted_diffusion": ("restriction", "restricted_diffusion"),
    "bright_dwi": ("restriction", "restricted_diffusion"),
}
FEATURE_OF_PATTERN = {
    Enhancement.SOLID: "solid_enhancement",
    Enhancement.RING: "ring_enhancement",
    Enhancement.OPEN_RING: "open_ring",
    Enhancement.PATCHY: "faint_enhancement",
}
_LIKELY, _POSSIBLE, _UNLIKELY = 0.85, 0.6, 0.15
_FEW_ENOUGH_TO_COUNT = 40
_SPECK_ML, _OVOID_ML = 0.03, 0.12
_PLAIN_SHARE = 0.15
_OVOID_FULLNESS, _PARTLY_FLUID, _SYMMETRIC = 0.2, 0.1, 0.6
_SMALL_MM = 12
_DEEP_FALL = 0.55
"""Of ADC, over that of normal white matter."""


def lesion_features(lesions: Lesions, nuclei: Features, detail: ImageDetail) -> Features:
    """`nuclei` holds the paper's features of the same study."""
    chances: _Chances = {}
    if lesions.each:
        main, others = main_and_others(lesions)
        chances = {
            **_places(main),
            **_plaques(main),
            **_spread(main, lesions),
            **_signals(main, lesions, nuclei),
            **_look(main, lesions),
            **_pressure(main, lesions),
            **_background(others),
        }
        if not lesions.notable:  # it may be artifact, so all that follows from it counts half
            chances = {name: (chance + 0.5) / 2 for name, chance in chances.items()}
    elif lesions.searched and not (nuclei.abnormal_signals or nuclei.involved_nuclei):
        # The fewer the sequences, the less sure is a clear study.
        clear = sum(nuclei.values[name] is not None for name in CLEAR_SIGNAL)
        chances[LESION] = 0.0 if clear >= 3 else 0.03
    if detail.dark_pallida and not lesions.elsewhere():
        chances["pallidal_iron"] = 1.0
    chances = {name: chance for name, chance in chances.items() if chance != 0.5}
    values: dict[str, FeatureValue] = {n: "yes" if c > 0.5 else "no" for n, c in chances.items()}
    return Features(values, {n: {"yes": c, "no": 1 - c} for n, c in chances.items() if 0 < c < 1})


def _beyond(value: float, limit: float) -> float:
    """A chance that is even at the limit, and sure 25% from it: no one voxel may tip a ranking."""
    return round(min(max(0.5 + 2 * (value / limit - 1), 0.0), 1.0), 2)


def _ovoid(lesion: Lesion) -> float:
    """The chance that it is: more than a spot, and no band."""
    compact = _beyond(fullness(lesion.volume_ml, lesion.diameter_mm), _OVOID_FULLNESS)
    return min(_beyond(lesion.volume_ml, _OVOID_ML), compact)


def _plaques(main: LesionGroup) -> _Chances:
    """What tells demyelination from small vessel disease: even one such lesion, and more so two."""
    if not is_white_matter_disease(main):
        return {}
    chances: _Chances = {"white_matter": 1.0}
    plaques = [one for one in main.lesions if one.volume_ml >= _SPECK_ML]
    for name in ("corpus_callosum", "brainstem", "cerebellum", "temporal_lobe"):
        sites = SITES_OF_FEATURE[name]
        if there := [one for one in plaques if not one.sites.keys().isdisjoint(sites)]:
            plain = len(there) > 1 or there[0].diameter_mm >= _SMALL_MM
            chances[name] = 1.0 if plain else _LIKELY
    if main.volume_ml < LARGE_ML:  # in more, plaques run together and lose their shapes
        ovoid, fingers = sum(map(_ovoid, plaques)), sum(one.perpendicular for one in plaques)
        # Among many spots of any cause, a few are ovoid by chance, and one may be perpendicular.
        many = _beyond(ovoid, max(1.5, len(main.lesions) / 8))
        chances["ovoid"] = min(max(many, _UNLIKELY), _LIKELY)
        chances["dawson_fingers"] = {0: _UNLIKELY, 1: _POSSIBLE}.get(fingers, _LIKELY)
    return chances


def _places(main: LesionGroup) -> _Chances:
    """Yes where much of the disease lies, no where none does, and unknown between."""
    chances: _Chances = {}
    one_piece = main.dominant is not None and not is_white_matter_disease(main)

    def settle(name: str, plainly: list[Lesion], touching: list[Lesion], load: float) -> None:
        many = not one_piece and len(plainly) >= max(2, _PLAIN_SHARE * len(main.lesions))
        if many or load >= _PLAIN_SHARE * main.volume_ml:
            chances[name] = 1.0
        elif not touching:
            chances[name] = 0.0

    for name, sites in SITES_OF_FEATURE.items():
        touching = [one for one in main.lesions if not one.sites.keys().isdisjoint(sites)]
        # A lesion of the nuclei that only spills over their border has no other place.
        outside = [one for one in touching if one.share_outside_nuclei]
        load = sum(one.load_in(site) for one in outside for site in sites)
        settle(name, [one for one in touching if one.site in sites], touching, load)
    for name, depths in _DEPTHS.items():
        touching = [one for one in main.lesions if not set(one.depths).isdisjoint(depths)]
        plainly = [one for one in touching if one.depth in depths]
        settle(name, plainly, touching, sum(one.volume_ml for one in plainly))
    if is_white_matter_disease(main):
        # In which lobe, or which part of the brainstem, a plaque lies tells next to nothing.
        for name in ("cerebral_lobe", *LOBES, *BRAINSTEM):
            chances.pop(name, None)
    small = [one for one in main.lesions if one.volume_ml < MASS_ML]
    for landmark, name in _LANDMARKS.items():
        load = sum(one.volume_ml for one in small if landmark in one.landmarks)
        if load >= _PLAIN_SHARE * main.volume_ml:
            chances[name] = _LIKELY
        elif landmark in _TELLING_IF_SPARED and all(
            landmark not in one.landmarks for one in main.lesions
        ):
            chances[name] = 0.0
    largest = main.lesions[0]
    if main.territory and (main.volume_ml >= 1 or len(main.lesions) >= 3):
        chances["arterial_territory"] = 1.0
    elif main.shared_territory and on_t2_alone(largest) and Depth.CORTEX in largest.depths:
        # One piece may be a tumor that happens to lie there; several seldom are.
        chances["arterial_territory"] = _POSSIBLE if main.dominant else _LIKELY
    return chances


def _spread(main: LesionGroup, lesions: Lesions) -> _Chances:
    def share(*sides: Side) -> float:
        return sum(one.volume_ml for one in main.lesions if one.side in sides) / main.volume_ml

    largest = main.lesions[0]
    chances: _Chances = {}
    left, right = share(Side.LEFT), share(Side.RIGHT)
    mirrored = _beyond(lesions.paired_symmetry, _SYMMETRIC)
    symmetric = mirrored > 0.5
    # Plaques count by their number, however large the largest is.
    plaques = (
        []
        if led_by_mass(main.lesions) or main.signal in DIFFUSION
        else scattered_spots(main.lesions)
    )
    two_sides = min(left, right) >= _PLAIN_SHARE or len({one.side for one in plaques}) > 1
    if two_sides or (share(Side.BILATERAL) >= 0.5 and symmetric):
        chances |= {"both_sides": 1.0, "mirror_image": min(max(mirrored, _UNLIKELY), 0.75)}
    elif max(left, right) >= 1 - _PLAIN_SHARE:
        chances |= {"one_side": 1.0, "both_sides": 0.0}
    least_ml = _PLAIN_SHARE * main.volume_ml
    thalami = {one.side for one in main.lesions if one.site is Site.THALAMUS}
    if thalami and sum(one.load_in(Site.THALAMUS) for one in main.lesions) >= least_ml:
        chances["both_thalami"] = float(Side.BILATERAL in thalami or len(thalami) > 1)

    confluent = any(map(is_confluent, main.lesions))
    paired_nuclei = symmetric and largest.site in DEEP_GRAY
    if len(main.lesions) == 1 and not confluent and not paired_nuclei:
        chances |= {"single_lesion": 1.0, "multiple_lesions": 0.0}
    elif not paired_nuclei and (confluent or plaques or not main.dominant):
        chances |= {"single_lesion": 0.0, "multiple_lesions": 1.0}
    if confluent:
        chances["confluent"] = 1.0
    else:
        chances["large_lesion"] = _beyond(largest.volume_ml, LARGE_ML)
        if len(main.lesions) > 1 and largest.volume_ml < MASS_ML:
            chances["confluent"] = 0.0
    if chances.get("multiple_lesions") and len(main.lesions) <= _FEW_ENOUGH_TO_COUNT:
        chances["countless_lesions"] = 0.0
    if not main.dominant or largest.diameter_mm < _SMALL_MM:
        typical = median(one.diameter_mm for one in main.lesions)
        chances["small_lesions"] = _LIKELY if typical < _SMALL_MM else _UNLIKELY
    return chances


def _signals(main: LesionGroup, lesions: Lesions, nuclei: Features) -> _Chances:
    chances: _Chances = {}
    small = main.signal is Signal.FLAIR_INCREASED and not led_by_mass(main.lesions)
    for signal in lesions.searched:
        if signal not in FEATURES_OF_SIGNAL:
            continue
        name, papers = FEATURES_OF_SIGNAL[signal]
        volume = sum(one.signals.get(signal, 0) for one in main.lesions)
        least = 0.03 if signal is Signal.ENHANCEMENT else _PLAIN_SHARE
        if name == "t1_dark" and volume < least * main.volume_ml and small:
            continue  # the T1 network misses most small lesions
        if volume >= least * main.volume_ml or signal is main.signal:
            # With no ADC, bright DWI may be T2 shining through.
            chances[name] = 0.9 if signal is Signal.BRIGHT_DWI else 1.0
        elif papers in nuclei.abnormal_signals:
            continue
        elif signal is Signal.ENHANCEMENT and volume:
            chances[name] = _UNLIKELY  # specks in a large lesion are mostly vessels
        elif volume < least * main.volume_ml / 3:
            chances.setdefault(name, _UNLIKELY if name == "t1_dark" else 0.0)
        if signal in DIFFUSION and signal is main.signal and volume >= main.volume_ml / 3:
            chances["whole_restriction"] = chances[name]
    ratios = [one.adc_ratio for one in main.lesions[:3] if one.adc_ratio is not None]
    if chances.get("restriction") and ratios:
        chances["deep_restriction"] = min(
            max(1 - _beyond(min(ratios), _DEEP_FALL), _UNLIKELY), _LIKELY
        )
    if chances.get("blood"):
        bleeds = [one for one in main.lesions if list(one.signals) == [Signal.SUSCEPTIBILITY]]
        if sum(one.diameter_mm <= 10 for one in bleeds) >= 2:
            chances["microbleeds"] = 1.0
            lobar = sum(one.site in LOBES for one in bleeds) >= 0.8 * len(bleeds)
            chances["lobar_microbleeds"] = float(lobar)
        if main.lesions[0].signals.get(Signal.SUSCEPTIBILITY, 0) >= max(1, main.volume_ml / 4):
            chances["hematoma"] = _LIKELY
    return chances


def _look(main: LesionGroup, lesions: Lesions) -> _Chances:
    largest = main.lesions[0]
    chances: _Chances = {}
    enhancing = largest.signals.get(Signal.ENHANCEMENT, 0)
    if main.is_cavity:
        chances |= {"like_csf": _LIKELY, "mass": _UNLIKELY}
        if Depth.CORTEX in largest.depths and largest.volume_ml >= MASS_ML:
            chances["encephalomalacia"] = 1.0
        return chances
    if led_by_mass(main.lesions) and main.signal not in DIFFUSION and largest.site not in DEEP_GRAY:
        # One large plaque among others looks the same.
        if main.signal is Signal.ENHANCEMENT:
            chances["mass"] = 1.0
        elif largest.volume_ml >= main.volume_ml / 2 and not on_t2_alone(largest):
            chances["mass"] = 0.9
    elif main.signal is not Signal.ENHANCEMENT and not led_by_mass(main.lesions):
        chances["mass"] = 0.0
    if on_t2_alone(largest) and is_fluid(largest, _PARTLY_FLUID):
        chances["cyst"] = _LIKELY  # which a fresh infarct never holds
    if main.signal is Signal.ENHANCEMENT and largest.enhancement in FEATURE_OF_PATTERN:
        chances[FEATURE_OF_PATTERN[largest.enhancement]] = 0.9
        if largest.enhancement is Enhancement.RING and enhancing >= MASS_ML:
            chances |= {"thick_ring": _LIKELY, "necrosis": _LIKELY}
        if largest.enhancement is not Enhancement.PATCHY and largest.volume_ml >= 1.5 * enhancing:
            chances["edema"] = _LIKELY
    return chances


def _pressure(main: LesionGroup, lesions: Lesions) -> _Chances:
    """Whether the largest lesion pushes the brain away, or draws it in as a scar does."""
    largest, shift = main.lesions[0], lesions.midline_shift_mm
    chances: _Chances = {}
    if main.is_cavity or shift is None:
        return chances
    drawn_in = largest.side is (Side.RIGHT if shift > 0 else Side.LEFT)
    if abs(shift) >= LEAST_SHIFT_MM and largest.volume_ml >= MASS_ML and not drawn_in:
        chances["midline_shift"] = 1.0
    elif largest.volume_ml < LARGE_ML:
        chances["midline_shift"] = 0.0
    ratio = lesions.ventricle_ratio(largest.side)
    if not ratio or largest.volume_ml < LARGE_ML or Depth.CORTEX not in largest.depths:
        return chances
    if (narrow := _beyond(1 / ratio, UNEQUAL_VENTRICLES)) > 0.5:
        chances["mass_effect"] = narrow
    # A tumor can trap a ventricle, but then it enhances or shifts the midline.
    inert = main.signal not in (Signal.ENHANCEMENT, *DIFFUSION) and "midline_shift" not in chances
    if inert and (wide := _beyond(ratio, UNEQUAL_VENTRICLES)) > 0.5:
        chances |= {"atrophy": wide, "encephalomalacia": min(wide, _LIKELY), "mass_effect": 0.0}
        chances["mass"] = 1 - min(wide, _LIKELY)
    return chances


def _background(others: list[Lesion]) -> _Chances:
    in_white_matter = [
        one
        for one in others
        if one.depth in (Depth.DEEP, Depth.PERIVENTRICULAR)
        and Signal.FLAIR_INCREASED in one.signals
    ]
    lacunes = [
        one for one in others if one.site in DEEP_GRAY and (one.fluid_ml or 0) > one.volume_ml / 3
    ]
    chances = {"small_vessel_change": _LIKELY} if len(in_white_matter) >= 5 else {}
    return chances | ({"old_infarct": _LIKELY} if lacunes else {})
