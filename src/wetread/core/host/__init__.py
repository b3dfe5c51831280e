"""The machine and the process: cores, memory, paths, process-wide settings and onnxruntime."""
