"""Between torch modules and ONNX files."""

import io
import warnings

import onnx
import torch
from onnx import numpy_helper

from wetread.mri.networks.plan import PLAN_KEY, Plan
from wetread.mri.networks.unet import UNet


class _Shares(torch.nn.Module):
    """Softmax over the classes. onnxruntime's own is several times slower along this axis."""

    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        odds = logits.clamp(-80, 80).exp()
        return odds / odds.sum(dim=1, keepdim=True)


def to_onnx(network: UNet, plan: Plan) -> bytes:
    """An ONNX file that gives class probabilities for an input of any size."""
    whole = torch.nn.Sequential(network, _Shares()).cpu().eval()
    example = torch.zeros(1, plan.architecture.channels, *[plan.architecture.multiple] * 3)
    axes = {0: "batch", 2: "x", 3: "y", 4: "z"}
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        # The tracing exporter stores no file paths. Unfolded weights can be trained further.
        torch.onnx.export(
            whole,
            (example,),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            do_constant_folding=False,
            input_names=["voxels"],
            output_names=["probabilities"],
            dynamic_axes={"voxels": axes},
            opset_version=17,
        )
    model = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(model, {PLAN_KEY: plan.to_json()})
    content: bytes = model.SerializeToString()
    return content


def load_weights(network: UNet, content: bytes) -> None:
    """Start from the weights of an ONNX file that `to_onnx` wrote."""
    graph = onnx.load_from_string(content).graph
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    # The exporter keeps one copy of equal tensors and names the others through Identity nodes.
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
    network.load_state_dict(
        {
            name: value
            if name.endswith("num_batches_tracked")
            else torch.tensor(stored[f"0.{name}"])
            for name, value in network.state_dict().items()
        }
    )
