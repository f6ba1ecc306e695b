"""examples/minilm.py against the same model in NumPy, with random weights and the real ones."""

import os
import subprocess
import sys
from pathlib import Path

import graph_reference as reference
import numpy as np
import pytest
from graphs import compile_or_skip, on_quick_devices, values

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
sys.path.insert(0, str(EXAMPLES))
import minilm  # noqa: E402

SENTENCES = [
    "A cat is sleeping on the sofa.",
    "Share prices fell sharply today, after the central bank raised its rate once more.",
    "",
    "The kitten naps.",
    "Größe, 大小 and 🙂",
]


def embed_in_numpy(config, weights, ids):
    """One sentence with no padding, a head at a time, in float64."""

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        scale, bias = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return reference.layer_norm(x, scale, bias, epsilon=config["layer_norm_eps"])

    x = weights["embeddings.word_embeddings.weight"][ids].astype(float)
    x += weights["embeddings.position_embeddings.weight"][: len(ids)]
    x = norm(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for index in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{index}"
        parts = (linear(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
        heads = zip(*(np.hsplit(p, config["num_attention_heads"]) for p in parts), strict=True)
        seen = np.hstack([reference.softmax(q @ k.T / q.shape[1] ** 0.5) @ v for q, k, v in heads])
        x = norm(x + linear(seen, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = reference.gelu(linear(x, f"{layer}.intermediate.dense"))
        x = norm(x + linear(wide, f"{layer}.output.dense"), f"{layer}.output")
    return x.mean(0) / np.linalg.norm(x.mean(0))


def expected(encoder, tokens):
    rows = zip(tokens["ids"], tokens["mask"], strict=True)
    return [embed_in_numpy(encoder.config, encoder.weights, ids[mask == 1]) for ids, mask in rows]


def small_encoder(width=24, wide=40, layers=2):
    tables = [f"embeddings.{table}_embeddings" for table in ("word", "position", "token_type")]
    shapes = dict.fromkeys(tables, (50, width)) | {"embeddings.LayerNorm": (width,)}
    for index in range(layers):
        square = ["self.query", "self.key", "self.value", "output.dense"]
        layer = {f"attention.{name}": (width, width) for name in square}
        layer |= {"intermediate.dense": (wide, width), "output.dense": (width, wide)}
        layer |= {"attention.output.LayerNorm": (width,), "output.LayerNorm": (width,)}
        shapes |= {f"encoder.layer.{index}.{name}": shape for name, shape in layer.items()}
    weights = {}
    for seed, (name, shape) in enumerate(shapes.items()):
        weights[f"{name}.weight"] = values(shape, seed=seed) / 4 + (len(shape) == 1)
        weights[f"{name}.bias"] = values(shape[0], seed=100 + seed) / 4
    config = {"num_hidden_layers": layers, "num_attention_heads": 3, "layer_norm_eps": 1e-12}
    return minilm.Encoder(config, weights)


@on_quick_devices
def test_padded_batches_of_a_small_model(where):
    encoder, lengths = small_encoder(), np.array([13, 1, 7, 12, 2])
    ids = np.random.default_rng(0).integers(0, 50, (5, 13))
    tokens = {"ids": ids, "mask": (np.arange(13) < lengths[:, None]).astype(np.int64)}
    program = compile_or_skip(encoder.graph(3, 13), where)
    np.testing.assert_allclose(minilm.embed(program, tokens), expected(encoder, tokens), atol=1e-5)


@pytest.fixture(scope="module")
def folder():
    for package in ("huggingface_hub", "safetensors", "tokenizers"):
        pytest.importorskip(package)
    try:
        return minilm.find_model(None)
    except Exception as error:
        pytest.skip(f"{minilm.MODEL} cannot be downloaded: {error}")


def run_example(*words):
    environment = {"WEFT_DEVICE": "cpu", **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, EXAMPLES / "minilm.py", *words]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_the_real_model_ranks_and_saves(folder, tmp_path):
    done = run_example(*SENTENCES, "--model", folder, "--save", tmp_path / "out.npy")
    assert done.returncode == 0, done.stderr
    ranking = done.stdout.splitlines()
    assert len(ranking) == len(SENTENCES)
    assert ranking[0] == f" 1.000  {SENTENCES[0]}"
    assert ranking[1].endswith("The kitten naps.")

    saved = np.load(tmp_path / "out.npy")
    assert (saved.dtype, saved.shape) == (np.float32, (len(SENTENCES), 384))
    right = expected(minilm.load_encoder(folder), minilm.tokenize(folder, SENTENCES))
    np.testing.assert_allclose(saved, right, atol=1e-5)


def test_long_text_is_cut_where_the_model_ends(folder):
    assert minilm.tokenize(folder, ["word " * 1000, "word"])["mask"].sum(1).tolist() == [256, 3]


def test_a_folder_without_the_model_is_named(tmp_path):
    done = run_example("Hello", "--model", tmp_path)
    assert (done.returncode, done.stderr) == (1, f"error: {tmp_path} has no config.json\n")
