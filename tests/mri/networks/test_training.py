from dataclasses import replace

import numpy as np
import pytest
import torch

from wetread.core.errors import InputError
from wetread.core.progress import silent
from wetread.core.sequences import Sequence
from wetread.mri.networks import runtime, training
from wetread.mri.networks.export import load_weights, to_onnx
from wetread.mri.networks.plan import Architecture, Plan, Schedule
from wetread.mri.networks.runtime import Network, shipped
from wetread.mri.networks.training import Checkpoints, train_network
from wetread.mri.networks.unet import UNet
from wetread.mri.signal.learning.recipes import PAPER_RECIPE

PLAN = Plan("spots", Architecture(1, 2, widths=(8, 8)), Schedule(90, learning_rate=2e-2))


def bright_spots(rng):
    voxels = rng.normal(size=(1, 8, 8, 8)).astype(np.float32)
    return voxels, (voxels[0] > 0.5).astype(np.uint8)


def train(plan, latest=None, save=lambda content: None, device="cpu"):
    return train_network(plan, bright_spots, Checkpoints(latest, save), silent, device=device)


no_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=no_cuda)])
def test_it_learns(device):
    voxels, labels = bright_spots(np.random.default_rng(99))
    network = Network(train(PLAN, device=device))
    assert network.plan == PLAN
    assert (network(voxels).argmax(axis=0) == labels).mean() > 0.9


def test_repeated_samples_are_drawn_once():
    drawn = []

    def counted(rng):
        drawn.append(rng)
        return bright_spots(rng)

    plan = replace(PLAN, schedule=replace(PLAN.schedule, batch=4, repeated=3))
    network = Network(train_network(plan, counted, Checkpoints(None, len), silent, device="cpu"))
    voxels, labels = bright_spots(np.random.default_rng(99))
    assert len(drawn) == plan.schedule.steps
    assert (network(voxels).argmax(axis=0) == labels).mean() > 0.9


@pytest.mark.parametrize("schedule", [Schedule(6), Schedule(6, batch=4, repeated=3)])
def test_a_resumed_run_ends_as_an_unbroken_one_does(monkeypatch, schedule):
    monkeypatch.setattr(training, "_REMEMBERED_BATCHES", 2)
    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", -1)
    plan, saved = replace(PLAN, schedule=schedule), []
    unbroken = train(plan, save=saved.append)
    assert train(plan, latest=saved[2]) == unbroken
    with pytest.raises(InputError, match="other settings"):
        train(PLAN, latest=saved[2])


def test_shipped_weights_load_back_into_torch():
    network = shipped("flair")
    module = UNet(network.plan.architecture).eval()
    load_weights(module, network.content)
    voxels = np.random.default_rng(0).random((module.stem[0].in_channels, 16, 24, 16), np.float32)
    expected = module(torch.from_numpy(voxels)[None]).softmax(1)[0].detach().numpy()
    np.testing.assert_allclose(Network(to_onnx(module, network.plan))(voxels), expected, atol=1e-3)
    assert np.abs(network(voxels) - expected).mean() < 0.01  # it is shipped in 8 bits


def test_the_papers_recipe_builds_the_papers_network():
    plan = PAPER_RECIPE.plan(Sequence.FLAIR, 1, None, fine_tuning=False)
    module = UNet(plan.architecture)
    down = [m for m in module.down.modules() if getattr(m, "kernel_size", None) == (3, 3, 3)]
    assert {layer.dilation for layer in down} == {(2, 2, 2)}
    assert sum(layer.stride == (2, 2, 2) for layer in down) == len(module.up) == 4
    assert all(block.link.kernel_size == (1, 1, 1) for block in [*module.down, *module.up])
    assert Network(to_onnx(module, plan))(np.ones((1, 16, 32, 16))).shape == (3, 16, 32, 16)


def test_other_files_are_refused():
    with pytest.raises(ValueError, match="not a model"):
        Network(b"not a network")


@no_cuda
def test_inference_on_cuda_matches_the_cpu():
    if "CUDAExecutionProvider" not in runtime.onnxruntime.get_available_providers():
        pytest.skip("needs onnxruntime-gpu")
    module = UNet(shipped("nuclei").plan.architecture)
    load_weights(module, shipped("nuclei").content)  # in 8 bits, it would run on the CPU
    network = Network(to_onnx(module, shipped("nuclei").plan))
    voxels = np.random.default_rng(0).random((1, 32, 32, 32))
    np.testing.assert_allclose(network(voxels), Network(network.content, "cpu")(voxels), atol=1e-3)
