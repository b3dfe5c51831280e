"""A trained U-Net in 8-bit arithmetic, which runs several times as fast.

onnxruntime's own quantiser gains nothing here, since only its 2D convolution is quick. So the
slices along x form a batch, and a slice's neighbours are stacked onto its channels. Each channel
has a scale of its own, which is folded into the weights before and after it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from wetread.core.images import Floats
from wetread.mri.networks.export import load_weights
from wetread.mri.networks.plan import PLAN_KEY, Plan
from wetread.mri.networks.unet import UNet

# With seven bits, no sum overflows on processors without VNNI, so all give the same answer.
_LARGEST_WEIGHT = 63
_SIGNED = 128  # the byte that stands for zero, where values may be negative
_CONTRIB = "com.microsoft"


@dataclass(frozen=True)
class _Bytes:
    """A tensor (x, y, z, channels) of the graph. Its values are (byte - zero) * steps."""

    name: str
    steps: Floats
    zero: int


class _Seen:
    """The largest size and the mean of each channel, as examples pass through a network."""

    def __init__(self, network: UNet, examples: Iterable[Floats]) -> None:
        self.largest_in: dict[nn.Module, Floats] = {}
        self.largest_out: dict[nn.Module, Floats] = {}
        self.means_in: dict[nn.Module, list[Floats]] = {}
        for module in network.modules():
            if isinstance(module, nn.Conv3d | nn.ConvTranspose3d | nn.ReLU):
                module.register_forward_hook(self._note)
        with torch.no_grad():
            for voxels in examples:
                network(torch.from_numpy(np.ascontiguousarray(voxels[None], np.float32)))

    def _note(self, module: nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
        for largest, values in ((self.largest_in, inputs[0]), (self.largest_out, output)):
            sizes = _array(values[0].abs().amax(dim=(1, 2, 3)))
            largest[module] = np.maximum(largest.get(module, 1e-3), sizes)
        self.means_in.setdefault(module, []).append(_array(inputs[0][0].mean(dim=(1, 2, 3))))


def _array(tensor: Any) -> Floats:
    values: Floats = tensor.detach().double().numpy()
    return values


def _rounded(weights: Floats) -> Floats:
    """Whole numbers that keep each kernel's sum. Near voxels are alike, so the errors cancel."""
    kernels = np.moveaxis(weights, 2, 1)
    exact = kernels.reshape(*kernels.shape[:2], -1)
    floors = np.floor(exact)
    to_raise = np.rint((exact - floors).sum(axis=2, keepdims=True))
    ranks = np.argsort(floors - exact, axis=2, stable=True).argsort(axis=2)
    whole: Floats = (floors + (ranks < to_raise)).reshape(kernels.shape)
    return np.moveaxis(whole, 1, 2)


def _whole(*numbers: int) -> NDArray[np.int64]:
    return np.array(numbers, np.int64)


class _Graph:
    """Operators in the order that they run. Each method adds some, and gives their result."""

    def __init__(self, seen: _Seen) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._seen, self._names = seen, map(str, count())

    def node(self, kind: str, *inputs: str | NDArray[Any] | np.generic, **attributes: Any) -> str:
        """An input is another operator's output, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = next(self._names)
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, values: NDArray[Any] | np.generic) -> str:
        name = next(self._names)
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def to_bytes(self, voxels: str, reader: nn.Module) -> _Bytes:
        """From floats (1, channels, x, y, z)."""
        # With room to spare, and such that the many inputs that are 1 stay exactly that.
        steps = 1 / np.floor(100 / self._seen.largest_in[reader].clip(1, 100))
        zeros = np.full(len(steps), _SIGNED, np.uint8)
        name = self.node("QuantizeLinear", voxels, steps.astype(np.float32), zeros, axis=1)
        name = self.node("Transpose", self.node("Squeeze", name, _whole(0)), perm=(1, 2, 3, 0))
        return _Bytes(name, steps, _SIGNED)

    def to_floats(self, x: _Bytes) -> str:
        name = self.node("Unsqueeze", self.node("Transpose", x.name, perm=(3, 0, 1, 2)), _whole(0))
        zeros = np.full(len(x.steps), x.zero, np.uint8)
        return self.node("DequantizeLinear", name, x.steps.astype(np.float32), zeros, axis=1)

    def _stacked(self, x: _Bytes, size: int, stride: int) -> str:
        """For each slice of the output, the `size` slices that it reads, side by side."""
        padded = self.node("Pad", x.name, _whole(1, 0, 0, 0, 1, 0, 0, 0), np.uint8(x.zero))
        ends = [*range(1 - size, 0), np.iinfo(np.int64).max]
        parts = [
            self.node("Slice", padded, _whole(start), _whole(end), _whole(0), _whole(stride))
            for start, end in enumerate(ends)
        ]
        # The quick kernel reads channels in fours. `_convolve` gives any extra ones no weight.
        parts += parts[:1] * (-size % 4 if size * len(x.steps) % 4 else 0)
        return self.node("Concat", *parts, axis=3)

    def _convolve(
        self, x: _Bytes, module: Any, weights: Floats, bias: Floats, steps: Floats, zero: int
    ) -> _Bytes:
        """`weights` are (outputs, inputs, x, y, z), and the result has `steps` and `zero`."""
        weights = np.einsum("oixyz,i,o->oxiyz", weights, x.steps, 1 / steps)
        scales = np.abs(weights).max(axis=(1, 2, 3, 4), keepdims=True).clip(1e-6) / _LARGEST_WEIGHT
        rounded = _rounded(weights / scales)
        # The bias makes up for what rounding the weights would add on average.
        usual = np.mean(self._seen.means_in[module], axis=0) / x.steps
        bias = bias / steps / scales.ravel()
        bias += np.einsum("oxiyz,i->o", weights / scales - rounded, usual)
        outputs, size = rounded.shape[:2]
        name, shape = x.name, {}
        if size > 1:
            name = self._stacked(x, size, module.stride[0])
            shape = {"strides": module.stride[1:], "pads": [1] * 4}
            if size * len(x.steps) % 4:
                rounded = np.pad(rounded, [(0, 0), (0, -size % 4), (0, 0), (0, 0), (0, 0)])
        name = self.node(
            "QLinearConv",
            *(name, np.float32(1), np.uint8(x.zero)),
            rounded.reshape(outputs, -1, size, size).astype(np.int8),
            *(scales.ravel().astype(np.float32), np.zeros(outputs, np.int8)),
            *(np.float32(1), np.uint8(zero), np.rint(bias).astype(np.int32)),
            domain=_CONTRIB,
            channels_last=1,
            **shape,
        )
        return _Bytes(name, steps, zero)

    def layer(self, x: _Bytes, layer: Any, largest: Floats | None = None) -> _Bytes:
        """Convolution, normalisation and ReLU in one, since a byte cannot go below zero."""
        convolution, norm, relu = layer
        gain = _array(norm.weight) / np.sqrt(_array(norm.running_var) + norm.eps)
        weights = np.einsum("oixyz,o->oixyz", _array(convolution.weight), gain)
        bias = _array(norm.bias) - gain * _array(norm.running_mean)
        steps = (self._seen.largest_out[relu] if largest is None else largest) / 255
        return self._convolve(x, convolution, weights, bias, steps, 0)

    def widened(self, x: _Bytes, widen: Any, across: _Bytes) -> _Bytes:
        """The transposed convolution, as eight outputs for each voxel, plus the level `across`."""
        steps, channels = 2 * across.steps, len(across.steps)
        weights = _array(widen.weight).transpose(2, 3, 4, 1, 0).reshape(8 * channels, -1, 1, 1, 1)
        bias = np.tile(_array(widen.bias), 8)
        name = self._convolve(x, widen, weights, bias, np.tile(steps, 8), _SIGNED).name
        name = self.node("Reshape", name, _whole(0, 0, 0, 2, 2, 2 * channels))
        name = self.node("Transpose", name, perm=(0, 3, 1, 4, 2, 5))
        name = self.node("Reshape", name, self.node("Shape", across.name))
        signed, halved = (np.float32(1), np.uint8(_SIGNED)), (np.float32(0.5), np.uint8(0))
        name = self.node(
            "QLinearAdd", name, *signed, across.name, *halved, *signed, domain=_CONTRIB
        )
        return _Bytes(name, steps, _SIGNED)

    def shares(self, x: _Bytes, classify: Any) -> None:
        """The last layer stays in floats, or probabilities would come in steps."""
        kind = "ConvTranspose" if isinstance(classify, nn.ConvTranspose3d) else "Conv"
        weights, bias = (_array(each).astype(np.float32) for each in classify.parameters())
        logits = self.node(kind, self.to_floats(x), weights, bias, strides=classify.stride)
        odds = self.node("Exp", self.node("Clip", logits, np.float32(-80), np.float32(80)))
        total = self.node("ReduceSum", odds, _whole(1))
        self.nodes.append(helper.make_node("Div", [odds, total], ["probabilities"]))


def _graph(network: Any, seen: _Seen) -> _Graph:
    """`UNet.forward`, step by step."""
    graph = _Graph(seen)
    x = graph.layer(graph.to_bytes("voxels", network.stem[0]), network.stem)
    ways_up = list(zip(network.widen, network.up, strict=True))
    levels = []
    for block, (widen, up) in zip(network.down, ways_up[::-1], strict=False):
        *inner, last = block.layers
        for layer in inner:
            x = graph.layer(x, layer)
        # A level is later added to a widened one, so the two and their sum share their steps.
        sizes = seen.largest_out[last[2]], seen.largest_out[widen], seen.largest_in[up.layers[0][0]]
        x = graph.layer(x, last, np.max(sizes, axis=0))
        levels.append(x)
    for layer in network.down[-1].layers:
        x = graph.layer(x, layer)
    for (widen, up), across in zip(ways_up, levels[::-1], strict=True):
        x = graph.layer(graph.widened(x, widen, across), up.layers[0])
    graph.shares(x, network.classify)
    return graph


def to_8_bits(content: bytes, examples: Iterable[Floats]) -> bytes:
    """The network of an ONNX file, scaled to hold the values that `examples` bring about in it.

    The file keeps the full weights, unused, so that it can be trained further or scaled anew.
    """
    model = onnx.load_from_string(content)
    plan = Plan.from_json({each.key: each.value for each in model.metadata_props}[PLAN_KEY])
    layout = plan.architecture
    if layout.residual or layout.head_layers or layout.dilation > 1:
        raise ValueError("the paper's architecture has no 8-bit form")
    network = UNet(layout).eval()
    load_weights(network, content)
    graph = _graph(network, _Seen(network, examples))
    full = [
        numpy_helper.from_array(value.numpy(), f"0.{name}")
        for name, value in network.state_dict().items()
    ]
    ends = model.graph.input, model.graph.output
    model.graph.CopyFrom(helper.make_graph(graph.nodes, plan.task, *ends, graph.constants + full))
    del model.opset_import[1:]
    model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))
    quantised: bytes = model.SerializeToString()
    return quantised
