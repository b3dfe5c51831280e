"""Many tests show a network the same scan. It then gives its last answer, and is not run again."""

import hashlib
from functools import lru_cache
from unittest import mock

import numpy as np

from wetread.mri.networks.runtime import Network

RUN_ANEW = Network.__call__


@lru_cache(32)
def _answers(network, shape, digest):
    return []


def _run_once(network, channels):
    voxels = np.ascontiguousarray(channels, np.float32)
    answers = _answers(network, voxels.shape, hashlib.sha256(voxels).digest())
    if not answers:
        answers.append(RUN_ANEW(network, voxels))
    return answers[0].copy()


def remembering_networks():
    return mock.patch.object(Network, "__call__", _run_once)


def forgetful_networks():
    """For a test of whether two runs agree."""
    return mock.patch.object(Network, "__call__", RUN_ANEW)
