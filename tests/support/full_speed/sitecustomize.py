"""Keeps the workers of a test's server at the usual priority.

Beside another test that uses every core, they would else get a tenth of one.
"""

import os

os.nice = lambda increment: 0
