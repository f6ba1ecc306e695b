"""MiniLM as PyTorch's users run it: transformers' BertModel, with mean pooling."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from .measure import Skipped, import_peer, repeated
from .native import Floats

Arrays = dict[str, Floats]

CONFIG = {
    "vocab_size": 30522,
    "hidden_size": 384,
    "num_hidden_layers": 6,
    "num_attention_heads": 12,
    "intermediate_size": 1536,
    "layer_norm_eps": 1e-12,
}


class TorchModel:
    """With the weights in `folder`, or else seeded random ones."""

    def __init__(self, device: str = "cpu", folder: Path | None = None) -> None:
        self.torch = torch = import_peer("torch")
        if device == "cuda" and not torch.cuda.is_available():
            raise Skipped("torch has no CUDA device")
        torch.set_float32_matmul_precision("highest")
        torch.backends.cudnn.allow_tf32 = False
        transformers = import_peer("transformers")
        if folder:
            model = transformers.BertModel.from_pretrained(folder, add_pooling_layer=False)
        else:
            torch.manual_seed(0)
            config = transformers.BertConfig(**CONFIG)
            model = transformers.BertModel(config, add_pooling_layer=False)
            for parameter in model.parameters():  # no bias stays 0, and no scale 1
                parameter.data += 0.04 * torch.randn_like(parameter)
        self.weights: Arrays = {name: x.numpy() for name, x in model.state_dict().items()}
        self.model = model.requires_grad_(False).eval().to(device)
        self.device = device
        self.version = f"PyTorch {torch.__version__}, transformers {transformers.__version__}"

    def embed(self, ids: Any, mask: Any) -> Any:
        states = self.model(input_ids=ids, attention_mask=mask).last_hidden_state
        weights = mask.unsqueeze(-1).to(states.dtype)
        mean = (states * weights).sum(1) / weights.sum(1).clamp(min=1e-9)
        return self.torch.nn.functional.normalize(mean, dim=1)

    def caller(self, tokens: Arrays, compiled: bool = False) -> Callable[[], Any]:
        """A function that embeds tokens that are already on the device, and waits."""
        torch, embed = self.torch, self.embed
        ids, mask = (torch.from_numpy(tokens[name]).to(self.device) for name in ("ids", "mask"))
        if compiled:
            embed = torch.compile(embed, mode="reduce-overhead", dynamic=False, fullgraph=True)

        def call() -> Any:
            with torch.inference_mode():
                embeddings = embed(ids, mask)
            if self.device == "cuda":
                torch.cuda.synchronize()
            return embeddings

        return call

    def __call__(self, tokens: Arrays) -> Floats:
        return np.asarray(self.caller(tokens)().cpu())


_compiled: list[Callable[[], Any]] = []  # in the worker


def _compile(tokens: Arrays) -> Floats:
    call = TorchModel("cuda").caller(tokens, compiled=True)
    for _ in range(3):  # the CUDA graph is recorded in the second
        call()
    _compiled.append(call)
    return np.asarray(call().cpu())


def _time(calls: int) -> float:
    _compiled[0]()  # the GPU changes over to this process
    return repeated(_compiled[0], calls)()


class CompiledModel:
    """torch.compile with CUDA graphs. It has a process of its own, to compile beside other work."""

    def __init__(self, worker: ProcessPoolExecutor, tokens: Arrays) -> None:
        self.worker = worker
        self.embeddings = worker.submit(_compile, tokens)

    def time(self, calls: int) -> float:
        return self.worker.submit(_time, calls).result()


@contextmanager
def compiling(tokens: Arrays) -> Iterator[CompiledModel]:
    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        yield CompiledModel(worker, tokens)
