"""Brain MRI or a case in words to a differential, and head CT reports to labels.

For research and teaching; not a medical device. Each command has a function of its name here.
"""

import lazy_loader

__version__ = "0.5.0"

# The names are in __init__.pyi. Each is imported on first use, so a job loads only its libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
