# The public API. `__init__.py` imports each name on first use.
from .core.errors import InputError as InputError
from .core.errors import UnusableScanError as UnusableScanError
from .core.features import Features as Features
from .room.web.server import serve as serve
from .workflows.batch.diagnose import batch as batch
from .workflows.batch.label import batch_label as batch_label
from .workflows.changes.run import changes as changes
from .workflows.demo import demo as demo
from .workflows.differential.evaluate import evaluate_differential as evaluate_differential
from .workflows.differential.probability_table import load_table as load_table
from .workflows.differential.probability_table import table as table
from .workflows.differential.rank import assess as assess
from .workflows.differential.rank import compare as compare
from .workflows.differential.rank import differential as differential
from .workflows.differential.train import train_differential as train_differential
from .workflows.hospital.export_dicom import export_dicom as export_dicom
from .workflows.hospital.export_labels import export_labels as export_labels
from .workflows.hospital.pacs import pull as pull
from .workflows.hospital.pacs import push as push
from .workflows.mri.anatomy import anatomy as anatomy
from .workflows.mri.diagnose import diagnose as diagnose
from .workflows.mri.evaluate_masks import evaluate_masks as evaluate_masks
from .workflows.mri.models import thresholds as thresholds
from .workflows.mri.reference_features import evaluate_features as evaluate_features
from .workflows.mri.reference_features import train_thresholds as train_thresholds
from .workflows.mri.series import series as series
from .workflows.mri.train_anatomy import train_anatomy as train_anatomy
from .workflows.mri.train_lesions import train_lesions as train_lesions
from .workflows.reports.find import find as find
from .workflows.reports.label import label as label
from .workflows.reports.labeler import load_labeler as load_labeler
from .workflows.reports.learning.evaluate import evaluate_labels as evaluate_labels
from .workflows.reports.learning.train import train_labeler as train_labeler
from .workflows.reports.prioritize import prioritize as prioritize

__version__: str
