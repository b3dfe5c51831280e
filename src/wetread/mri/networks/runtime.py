"""Running a trained network. Needs onnxruntime, not torch."""

import hashlib
import sys
from contextlib import redirect_stdout
from functools import cache
from importlib import resources

import numpy as np

from wetread.core.host.cores import usable_cores
from wetread.core.host.onnx import onnxruntime
from wetread.core.images import Floats
from wetread.mri.networks.plan import PLAN_KEY, Plan

# One arena for all networks: fresh pages for each run would cost a third as much as the run.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({}),
)
# Full precision, to match the CPU. The default search would time every kernel for each new shape.
_CUDA_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}


@cache
def _providers(device: str) -> list[object]:
    """CUDA if onnxruntime-gpu is installed. Where that cannot start, onnxruntime takes the CPU."""
    if device == "cpu" or "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        return ["CPUExecutionProvider"]
    with redirect_stdout(sys.stderr):
        onnxruntime.preload_dlls()  # or it misses the CUDA libraries that pip installed
    return [("CUDAExecutionProvider", _CUDA_OPTIONS), "CPUExecutionProvider"]


class Network:
    """An ONNX file that wetread trained. Raises ValueError on any other content."""

    def __init__(self, content: bytes, device: str = "auto") -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = usable_cores()
        options.log_severity_level = 4
        options.use_deterministic_compute = True
        # Idle threads that spin cost more than they save here.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.enable_mem_pattern = False  # it asks for one more block for each shape
        if b"QLinearConv" in content:  # CUDA lacks it, and would copy each 8-bit layer to and fro
            device = "cpu"
        try:
            self._session = onnxruntime.InferenceSession(content, options, _providers(device))
            stored = self._session.get_modelmeta().custom_metadata_map[PLAN_KEY]
        except Exception as error:  # onnxruntime's errors share no other base class
            raise ValueError("it is not a model that `wetread train` wrote") from error
        self.plan = Plan.from_json(stored)
        self.content = content

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:12]

    def __call__(self, channels: Floats) -> Floats:
        """Class probabilities (classes, x, y, z) for inputs (channels, x, y, z)."""
        batch = np.ascontiguousarray(channels[None], np.float32)
        probabilities: Floats = self._session.run(None, {"voxels": batch})[0][0]
        return probabilities


@cache
def shipped(name: str) -> Network:
    return Network((resources.files(__package__) / "weights" / f"{name}.onnx").read_bytes())
