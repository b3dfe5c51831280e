"""Remake the demo's head with the shipped networks. Needs the `train` extra."""

import numpy as np

from wetread.core.sequences import Sequence
from wetread.core.study import Study
from wetread.formats.template import read_template
from wetread.mri.anatomy.learning.teaching import head_from_scans
from wetread.mri.anatomy.model import AnatomyModel
from wetread.mri.simulate.demo_head import FILE
from wetread.mri.simulate.heads import Material

head = head_from_scans(Study({Sequence.T1: read_template()}), AnatomyModel.shipped())
materials = head.materials.data.copy()
# The networks label the cerebellum as one. Its white matter is told by its brightness.
is_white = (materials == Material.CEREBELLUM) & (head.scans[Sequence.T1] > 0.9)
materials[is_white] = Material.CEREBELLAR_WHITE
np.savez_compressed(str(FILE), materials=materials, affine=head.materials.grid.affine)
