#!/usr/bin/env python3
"""Ranks sentences by how close in meaning they are to the first, with all-MiniLM-L6-v2.

    pip install huggingface_hub safetensors tokenizers
    python3 minilm.py "A cat sleeps." "Stocks fell today." "The kitten is napping."

The model is a BERT encoder of six layers. It is built here as one weft graph, from tokens to
normalised embeddings.
"""

import argparse
import json
import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import weft
from weft import Tensor, ops

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FILES = ["config.json", "model.safetensors", "tokenizer.json"]
MAX_TOKENS = 256  # where sentence-transformers cuts this model's text
MAX_BATCH = 32


@dataclass(frozen=True)
class Encoder:
    config: Mapping[str, Any]
    weights: Mapping[str, NDArray[np.float32]]

    def linear(self, x: Tensor, *names: str) -> Tensor:
        """Several layers that read the same x are one product, with their results side by side."""
        weight, bias = (
            np.concatenate([self.weights[f"{name}.{part}"] for name in names])
            for part in ("weight", "bias")
        )
        return x @ weight.T + bias

    def norm(self, x: Tensor, name: str) -> Tensor:
        scale, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return ops.layer_norm(x, scale, bias, epsilon=self.config["layer_norm_eps"])

    def embeddings(self, ids: Tensor) -> Tensor:
        words, places, kinds = (
            self.weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        return self.norm(ops.gather(words, ids) + (places[: ids.shape[1]] + kinds[0]), "embeddings")

    def attention(self, x: Tensor, penalty: Tensor, name: str) -> Tensor:
        batch, length, _ = x.shape
        joined = self.linear(x, f"{name}.query", f"{name}.key", f"{name}.value")
        heads = joined.reshape(batch, length, 3, self.config["num_attention_heads"], -1)
        query, key, value = heads.transpose(2, 0, 3, 1, 4)
        scores = query @ key.mT * (1 / math.sqrt(query.shape[-1])) + penalty
        return (ops.softmax(scores) @ value).transpose(0, 2, 1, 3).reshape(x.shape)

    def layer(self, x: Tensor, penalty: Tensor, name: str) -> Tensor:
        attended = self.attention(x, penalty, f"{name}.attention.self")
        mixed = self.linear(attended, f"{name}.attention.output.dense")
        x = self.norm(mixed + x, f"{name}.attention.output")
        wide = ops.gelu(self.linear(x, f"{name}.intermediate.dense"))
        return self.norm(self.linear(wide, f"{name}.output.dense") + x, f"{name}.output")

    def graph(self, batch: int, length: int) -> weft.Graph:
        """From `ids`, and a `mask` that is 0 on padding, to `embeddings`."""
        graph = weft.Graph()
        x = self.embeddings(graph.input("ids", (batch, length), np.int64))
        mask = graph.input("mask", (batch, length), np.int64).astype(np.float32)
        penalty = (1 - mask[:, None, None, :]) * np.finfo(np.float32).min
        for index in range(self.config["num_hidden_layers"]):
            x = self.layer(x, penalty, f"encoder.layer.{index}")
        # The sum points the same way as the mean, and only its direction is kept.
        total = (x * mask[:, :, None]).sum(axis=1)
        size = ops.sqrt((total * total).sum(axis=1, keepdims=True))
        graph.output("embeddings", total / ops.maximum(size, 1e-12))
        return graph


def find_model(folder: Path | None) -> Path:
    if folder is None:
        from huggingface_hub import snapshot_download

        folder = Path(snapshot_download(MODEL, allow_patterns=FILES))
    for name in FILES:
        if not (folder / name).is_file():
            raise FileNotFoundError(f"{folder} has no {name}")
    return folder


def load_encoder(folder: Path) -> Encoder:
    from safetensors.numpy import load_file

    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError(f"{folder} does not hold a BERT model with GELU")
    stored = load_file(folder / "model.safetensors")
    return Encoder(config, {name: x.astype(np.float32, copy=False) for name, x in stored.items()})


def tokenize(folder: Path, sentences: list[str]) -> dict[str, NDArray[np.int64]]:
    """The graph's inputs, with a row for each sentence, padded to the longest."""
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    if hasattr(tokenizer, "compile"):
        padding, truncation = tokenizers.Padding(), tokenizers.Truncation(MAX_TOKENS)
        rows = tokenizer.compile().encode_batch(sentences, padding=padding, truncation=truncation)
    else:  # before tokenizers 1.0
        tokenizer.enable_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        rows = tokenizer.encode_batch(sentences)
    return {
        "ids": np.array([row.ids for row in rows], np.int64),
        "mask": np.array([row.attention_mask for row in rows], np.int64),
    }


def embed(program: weft.Program, tokens: Mapping[str, NDArray[np.int64]]) -> NDArray[np.float32]:
    """Runs batch after batch. The last is filled up with repeats, to keep the compiled shape."""
    count, shape = len(tokens["ids"]), program.inputs["ids"].shape
    batches = [
        program({name: np.resize(rows[start:], shape) for name, rows in tokens.items()})
        for start in range(0, count, shape[0])
    ]
    return np.concatenate(batches)[:count]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sentences", nargs="+", metavar="SENTENCE")
    parser.add_argument(
        "--model", type=Path, metavar="FOLDER", help=f"holds {', '.join(FILES)} (default: download)"
    )
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FILE.npy",
        help="write the embeddings, a row for each sentence",
    )
    parser.add_argument("--device", help="such as cpu, cuda or vulkan:1 (default: auto)")
    parser.add_argument("--report", action="store_true", help="print each step and its time")
    return parser.parse_args()


def run(arguments: argparse.Namespace) -> None:
    sentences, folder = arguments.sentences, find_model(arguments.model)
    tokens = tokenize(folder, sentences)
    count, length = tokens["ids"].shape
    program = load_encoder(folder).graph(min(count, MAX_BATCH), length).compile(arguments.device)
    embeddings = embed(program, tokens)
    if arguments.save:
        with arguments.save.open("wb") as file:
            np.save(file, embeddings)
    if arguments.report:
        print(program.measure(), file=sys.stderr)
    similarity = embeddings @ embeddings[0]
    for index in np.argsort(-similarity, kind="stable"):
        print(f"{similarity[index]:6.3f}  {sentences[index]}")


def main() -> None:
    arguments = parse_arguments()
    try:
        run(arguments)
    except ImportError as error:
        sys.exit(f"error: {error}; pip install huggingface_hub safetensors tokenizers")
    except Exception as error:  # the readers of the model's files raise no narrower kind
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
