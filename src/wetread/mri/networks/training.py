"""The training loop, on CPU or CUDA, with checkpoints."""

import io
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from wetread.core.errors import InputError
from wetread.core.progress import Progress
from wetread.mri.networks.export import load_weights, to_onnx
from wetread.mri.networks.plan import Plan, Samples, Schedule
from wetread.mri.networks.unet import UNet

_CHECKPOINT_SECONDS = 60
_FROZEN_NORMS_FROM = 0.6
_REMEMBERED_BATCHES = 150


@dataclass(frozen=True)
class Checkpoints:
    latest: bytes | None
    save: Callable[[bytes], None]


class _Draws(Dataset[tuple[Tensor, Tensor]]):
    """Sample n depends on the seed and n alone, so a resumed run draws the same data."""

    def __init__(self, samples: Samples, plan: Plan) -> None:
        self._samples, self._plan = samples, plan

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        voxels, labels = self._samples(np.random.default_rng([self._plan.schedule.seed, index]))
        stride = self._plan.architecture.stride
        x, y, z = (size // stride for size in labels.shape[:3])
        blocks = labels.reshape(x, stride, y, stride, z, stride, -1).transpose(0, 2, 4, 1, 3, 5, 6)
        inputs = np.ascontiguousarray(voxels, np.float32)
        return torch.from_numpy(inputs), torch.from_numpy(blocks.reshape(x * y * z, -1).copy())


def _batches(
    samples: Samples, plan: Plan, done: int, place: torch.device
) -> Iterator[tuple[Tensor, Tensor]]:
    """Inputs and labels for each step after `done`: new samples, and some recent ones again.

    A GPU learns from a sample far faster than the simulator can draw one. A resumed run draws
    the recent samples anew, so that it goes on as an unbroken one would.
    """
    schedule = plan.schedule
    new = schedule.batch - schedule.repeated
    remembered = _REMEMBERED_BATCHES if schedule.repeated else 0
    first = max(done - remembered, 0)
    loader = DataLoader(
        _Draws(samples, plan),
        new,
        sampler=range(first * new, schedule.steps * new),
        num_workers=min(torch.get_num_threads(), 12) if place.type == "cuda" else 0,
    )
    rng = np.random.default_rng([schedule.seed, 0])
    repeats = [
        [rng.integers(min(step + 1, remembered) * new) for _ in range(schedule.repeated)]
        for step in range(schedule.steps)
    ]
    recent: deque[tuple[Tensor, Tensor]] = deque(maxlen=remembered * new)
    for step, (inputs, labels) in enumerate(loader, first):
        batch = list(zip(inputs.to(place), labels.to(place), strict=True))
        recent.extend(batch)
        if step < done:
            continue
        batch += [recent[at] for at in repeats[step]]
        yield torch.stack([each for each, _ in batch]), torch.stack([each for _, each in batch])


def _loss(logits: Tensor, blocks: Tensor, schedule: Schedule) -> Tensor:
    """Cross-entropy, and soft Dice, against the share of each class in each output voxel."""
    logs = logits.movedim(1, -1).flatten(0, 3).float().log_softmax(dim=1)
    labels = blocks.flatten(0, 1).long()
    share = torch.full(labels.shape, 1 / labels.shape[1], device=logs.device)
    truth = logs.new_zeros(len(logs), logs.shape[1] + 1).scatter_add_(1, labels, share)
    truth, judged = truth[:, :-1], 1 - truth[:, -1:]
    loss = -(truth * logs).sum() / len(logs)
    if schedule.dice_weight:
        groups = (len(logits) if schedule.dice_by_patch else 1, -1, logs.shape[1])
        guess, truth = (logs.exp() * judged).reshape(groups), truth.reshape(groups)
        overlap = 2 * (guess * truth).sum(1) + 20
        dice = overlap / ((guess * guess).sum(1) + (truth * truth).sum(1) + 20)
        loss = loss + schedule.dice_weight * (1 - dice[:, 1:].mean())
    return loss


def _rows(kernel: Tensor) -> Tensor:
    """A convolution's kernel as the matrix that Muon needs: a view, if it is channels-last."""
    return kernel.movedim(1, -1).flatten(1)


class _Optimiser:
    """Adam alone, or Muon for the inner kernels, which needs far fewer steps."""

    def __init__(self, network: UNet, schedule: Schedule) -> None:
        self._schedule = schedule
        inner = {
            name: weight
            for name, weight in network.named_parameters()
            if schedule.optimiser == "muon" and weight.ndim == 5 and weight.shape[2] == 3
            if not name.startswith("stem")
        }
        rest = [weight for name, weight in network.named_parameters() if name not in inner]
        self._kernels = [(weight, _rows(weight.detach())) for weight in inner.values()]
        self.parts: list[torch.optim.Optimizer] = [torch.optim.Adam(rest, fused=True)]
        if inner:
            matrices = [rows for _, rows in self._kernels]
            self.parts.append(
                torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
            )

    def step(self, number: int) -> None:
        rate = self._schedule.learning_rate
        if self._kernels:
            rate *= min((number + 1) / 50, 1, 1.4 * (1 - number / self._schedule.steps) + 0.01)
        for weight, rows in self._kernels:
            rows.grad = None if weight.grad is None else _rows(weight.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def _choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device. Use --device cpu, or install its CUDA build.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def train_network(
    plan: Plan,
    samples: Samples,
    checkpoints: Checkpoints,
    progress: Progress,
    *,
    start: bytes | None = None,
    device: str = "auto",
) -> bytes:
    """Train from the latest checkpoint, else from the ONNX file `start`, else from nothing."""
    schedule, place = plan.schedule, _choose_device(device)
    torch.manual_seed(schedule.seed)
    torch.backends.cudnn.benchmark = True  # every batch has one shape, so the search pays
    network = UNet(plan.architecture)
    if start:
        load_weights(network, start)
    network.to(place, memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
    optimiser, done = _Optimiser(network, schedule), 0
    if checkpoints.latest:
        state = torch.load(io.BytesIO(checkpoints.latest), place, weights_only=True)
        if state["plan"] != plan.to_json():
            raise InputError(
                "the output folder holds a checkpoint with other settings. "
                "Repeat those settings, or choose another folder."
            )
        done = state["done"]
        network.load_state_dict(state["network"])
        for part, stored in zip(optimiser.parts, state["optimisers"], strict=True):
            part.load_state_dict(stored)

    saved_at = time.monotonic()
    for step, (voxels, blocks) in enumerate(_batches(samples, plan, done, place), done):
        # Small batches lean on their own statistics, which inference lacks: end without them.
        frozen = schedule.optimiser == "muon" and step >= _FROZEN_NORMS_FROM * schedule.steps
        for module in network.modules():
            if isinstance(module, nn.BatchNorm3d):
                module.train(not frozen)
                module.momentum = max(0.01, 1 / (step + 1))
        with torch.autocast(place.type, torch.bfloat16, enabled=_has_fast_bfloat16(place)):
            logits = network(voxels.contiguous(memory_format=torch.channels_last_3d))
        network.zero_grad()
        _loss(logits, blocks, schedule).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step(step)
        progress(f"Training {plan.task}", step + 1, schedule.steps)
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS or step + 1 == schedule.steps:
            state = {
                "plan": plan.to_json(),
                "done": step + 1,
                "network": network.state_dict(),
                "optimisers": [part.state_dict() for part in optimiser.parts],
            }
            torch.save(state, buffer := io.BytesIO())
            checkpoints.save(buffer.getvalue())
            saved_at = time.monotonic()
    return to_onnx(network, plan)
