import numpy as np
import pytest
import torch

from wetread.mri.networks.export import load_weights, to_onnx
from wetread.mri.networks.plan import Architecture, Plan, Schedule
from wetread.mri.networks.quantise import to_8_bits
from wetread.mri.networks.runtime import Network
from wetread.mri.networks.unet import UNet


def untrained(layout):
    """With its normalisation set by one input, so that every layer has a say."""
    torch.manual_seed(0)
    module = UNet(layout)
    for layer in module.modules():
        layer.momentum = 1.0
    module(torch.randn(1, layout.channels, 16, 16, 16))
    return to_onnx(module, Plan("spots", layout, Schedule(1)))


@pytest.mark.parametrize(
    "layout",
    [Architecture(1, 4, (8, 16), stride=2), Architecture(22, 3, (8, 16, 16), detail=2)],
    ids=["anatomy", "lesions"],
)
def test_8_bits_give_the_same_shares_on_another_input_of_another_shape(layout):
    full, rng = untrained(layout), np.random.default_rng(0)
    examples = rng.normal(size=(3, layout.channels, 16, 16, 16))
    voxels = rng.normal(size=(layout.channels, 12, 20, 8))
    quantised = Network(to_8_bits(full, examples))
    expected = Network(full)(voxels)
    assert quantised.plan == Network(full).plan
    assert np.abs(quantised(voxels) - expected).mean() < 0.05 * expected.std(axis=(1, 2, 3)).min()

    # The full weights are still there.
    module = UNet(layout)
    load_weights(module, quantised.content)
    np.testing.assert_array_equal(Network(to_onnx(module, quantised.plan))(voxels), expected)


def test_the_papers_architecture_is_refused():
    with pytest.raises(ValueError, match="no 8-bit form"):
        to_8_bits(untrained(Architecture(1, 2, (8, 8), residual=True)), [])
