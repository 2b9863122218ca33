"""The neural part of a model, run by ONNX Runtime."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy._core._multiarray_umath import __cpu_features__
from numpy.typing import NDArray

from ytlean.core.threads import map_on_cores
from ytlean.models.heads import Floats
from ytlean.models.words import Words

# Small enough that a batch's activations stay in one core's cache.
BATCH_TOKENS = 384
NETWORK_FILE = "network.onnx"
TOKENIZER_FILE = "tokenizer.json"


def equal_length_batches(sequences: list[list[int]]) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Give positions with their ids. No batch needs padding, so none needs an attention mask."""
    lengths = np.array([len(sequence) for sequence in sequences])
    batches = []
    for length in np.unique(lengths):
        positions = np.flatnonzero(lengths == length)
        for part in np.array_split(positions, min(-(-len(positions) * length // BATCH_TOKENS), len(positions))):
            batches.append((part, np.array([sequences[position] for position in part], np.int64)))
    return batches


class EncoderMember:
    """A tokenizer and a network. Each core runs whole batches, which scales better than sharing one."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        if not __cpu_features__.get("AVX512VNNI"):
            # On other x86 processors 8-bit products overflow. The exact kernel gives the same scores at half the speed.
            options.add_session_config_entry("session.x64quantprecision", "1")
        self.session = onnxruntime.InferenceSession(folder / NETWORK_FILE, options, ["CPUExecutionProvider"])
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))

    def _run(self, ids: NDArray[np.int64]) -> Floats:
        return self.session.run(None, {"ids": ids})[0]

    def outputs(self, texts: pl.Series, words: Words) -> Floats:
        """Give the raw outputs, one column a text."""
        encodings = self.tokenizer.encode_batch_fast(texts.to_list())
        positions, ids = zip(*equal_length_batches([encoding.ids or [0] for encoding in encodings]), strict=True)
        outputs = np.concatenate(map_on_cores(self._run, ids))
        return np.ascontiguousarray(outputs[np.argsort(np.concatenate(positions))].T)
