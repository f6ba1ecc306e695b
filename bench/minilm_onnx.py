"""MiniLM in ONNX Runtime, with the fused operators that its transformer optimiser would leave."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .measure import import_peer
from .minilm_torch import CONFIG, Arrays
from .native import Floats

FUSED = "com.microsoft"


class Builder:
    def __init__(self, weights: Arrays) -> None:
        self.onnx = import_peer("onnx")
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def name_of(self, operand: str | Floats) -> str:
        if isinstance(operand, str):
            return operand
        name = f"constant{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(operand, name))
        return name

    def add(self, op: str, *operands: str | Floats, **attributes: object) -> str:
        name, inputs = f"node{len(self.nodes)}", [self.name_of(x) for x in operands]
        self.nodes.append(self.onnx.helper.make_node(op, inputs, [name], **attributes))
        return name

    def pair(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.weight"].T, self.weights[f"{name}.bias"]

    def add_norm(self, x: str, skip: str, name: str, *bias: Floats) -> str:
        operands: list[str | Floats] = [x, skip, *self.pair(f"{name}.LayerNorm"), *bias]
        epsilon = CONFIG["layer_norm_eps"]
        return self.add("SkipLayerNormalization", *operands, domain=FUSED, epsilon=epsilon)

    def output(self, x: str, skip: str, name: str) -> str:
        weight, bias = self.pair(f"{name}.dense")
        return self.add_norm(self.add("MatMul", x, weight), skip, name, bias)

    def layer(self, x: str, mask: str, name: str) -> str:
        parts = [self.pair(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        joined = [np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)]
        heads = CONFIG["num_attention_heads"]
        attended = self.add("Attention", x, *joined, mask, domain=FUSED, num_heads=heads)
        x = self.output(attended, x, f"{name}.attention.output")
        weight, bias = self.pair(f"{name}.intermediate.dense")
        wide = self.add("BiasGelu", self.add("MatMul", x, weight), bias, domain=FUSED)
        return self.output(wide, x, f"{name}.output")

    def model(self, shape: tuple[int, ...]) -> bytes:
        helper, types = self.onnx.helper, self.onnx.TensorProto
        words, places, kinds = (
            self.weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        offsets = self.name_of(places[None, : shape[1]] + kinds[0])
        x = self.add_norm(self.add("Gather", words, "ids"), offsets, "embeddings")
        mask = self.add("Cast", "mask", to=types.INT32)
        for index in range(int(CONFIG["num_hidden_layers"])):
            x = self.layer(x, mask, f"encoder.layer.{index}")
        kept = self.add("Unsqueeze", self.add("Cast", "mask", to=types.FLOAT), np.array([1]))
        total = self.add("Squeeze", self.add("MatMul", kept, x), np.array([1]))
        result = self.add("LpNormalization", total, axis=1)

        inputs = [helper.make_tensor_value_info(x, types.INT64, shape) for x in ("ids", "mask")]
        outputs = [helper.make_tensor_value_info(result, types.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "minilm", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return bytes(model.SerializeToString())


def onnx_caller(weights: Arrays, tokens: Arrays, threads: int) -> Callable[[], Floats]:
    runtime = import_peer("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    model = Builder(weights).model(tokens["ids"].shape)
    session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda: np.asarray(session.run(None, tokens)[0])
