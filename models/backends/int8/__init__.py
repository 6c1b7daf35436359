"""SmolVLM as 8-bit ONNX Runtime graphs, for the CPU.

The graphs are written straight from the safetensors files. That takes seconds and little memory, where tracing the
transformers model takes minutes, and it works in a frozen app. Tests hold each graph to the transformers model.
"""
