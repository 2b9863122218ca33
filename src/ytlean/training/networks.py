"""The interface that the training loop drives, and the transformer behind most recipes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor, nn

from ytlean.core.errors import InputError


class Network(nn.Module, ABC):
    """Maps padded token ids and their mask to one row of raw outputs a text."""

    @abstractmethod
    def tokenise(self, texts: pl.Series) -> Sequence[Sequence[int]]:
        """Give each text's ids."""

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        """Give the optimiser its groups."""
        return [{"params": [weight for weight in self.parameters() if weight.requires_grad], "lr": learning_rate}]


class TokenNetwork(Network):
    """A network that reads a `tokenizers` tokenizer's ids, and is exported to ONNX."""

    tokenizer: Tokenizer

    def tokenise(self, texts: pl.Series) -> Sequence[Sequence[int]]:
        """Give each text's ids."""
        return [encoding.ids or [0] for encoding in self.tokenizer.encode_batch_fast(texts.to_list())]


def _check_is_encoder(config: Any) -> None:  # noqa: ANN401
    from transformers.models.auto import modeling_auto as kinds

    generates = config.model_type in kinds.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
    if config.is_encoder_decoder or (generates and config.model_type not in kinds.MODEL_FOR_MASKED_LM_MAPPING_NAMES):
        raise ValueError(f"a {config.model_type} model writes text. Choose an encoder, such as BERT or RoBERTa.")


def load_pretrained(
    name: str, *, max_tokens: int, dropout: bool = True, layers: Sequence[int] | None = None
) -> tuple[Any, Tokenizer]:
    """Load a Hugging Face encoder by name or folder, keeping only the numbered `layers` if given."""
    from transformers import AutoConfig, AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    local = Path(name).is_dir()
    try:
        config = AutoConfig.from_pretrained(name, local_files_only=local)
        _check_is_encoder(config)
        for key, value in config.to_dict().items():
            if not dropout and "dropout" in key and isinstance(value, float):
                setattr(config, key, 0.0)
        # On a CPU the fused attention's backward pass is many times slower than the plain one.
        attention = None if torch.cuda.is_available() else "eager"
        encoder = AutoModel.from_pretrained(
            name, config=config, use_safetensors=True, attn_implementation=attention, local_files_only=local
        ).float()
        tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=local).backend_tokenizer
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"Cannot load the encoder {name!r} (a hub name, or a folder with safetensors): {cause}"
        ) from error
    if layers is not None:
        stack = transformer_layers(encoder)
        if max(layers) >= len(stack):
            raise InputError(
                f"The encoder {name!r} has {len(stack)} layer(s), so --layers cannot be {max(layers) + 1}."
            )
        for index in reversed(range(len(stack))):
            if index not in layers:
                del stack[index]
        encoder.config.num_hidden_layers = len(stack)
    tokenizer.no_padding()
    # RoBERTa and its kin number their positions from two.
    tokenizer.enable_truncation(min(max_tokens, getattr(config, "max_position_embeddings", max_tokens + 2) - 2))
    return encoder, tokenizer


def transformer_layers(encoder: Any) -> nn.ModuleList:  # noqa: ANN401
    """Find an encoder's stack of layers, whatever its architecture calls it."""
    return next(module for module in encoder.modules() if isinstance(module, nn.ModuleList))


class MeanPooledEncoder(TokenNetwork):
    """A transformer whose mean token vector feeds one linear layer.

    Dropout is off unless asked for: its masks take a large share of a CPU step, and a few epochs do not overfit.
    """

    HEAD_RATE_FACTOR = 10

    def __init__(
        self,
        name: str,
        outputs: int,
        *,
        max_tokens: int,
        layers: Sequence[int] | None = None,
        frozen_layers: int = 0,
        dropout: bool = False,
    ) -> None:
        super().__init__()
        self.encoder, self.tokenizer = load_pretrained(name, max_tokens=max_tokens, dropout=dropout, layers=layers)
        if getattr(self.encoder, "pooler", None) is not None:
            self.encoder.pooler = None
        if frozen_layers:
            self.encoder.requires_grad_(False)
            transformer_layers(self.encoder)[frozen_layers:].requires_grad_(True)
        self.head = nn.Linear(self.encoder.config.hidden_size, outputs)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Give the raw outputs."""
        tokens = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        share = mask.to(tokens.dtype)[:, :, None]
        return self.head((tokens * share).sum(1) / share.sum(1))

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        """Let the new head learn faster than the pretrained layers."""
        return [
            {"params": [weight for weight in self.encoder.parameters() if weight.requires_grad], "lr": learning_rate},
            {"params": list(self.head.parameters()), "lr": learning_rate * self.HEAD_RATE_FACTOR},
        ]
