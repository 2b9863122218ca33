"""A run's state in one safetensors file."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from ytlean.core.atomic import atomic_file
from ytlean.core.errors import InputError

FORMAT = 1


@dataclass
class History:
    """How far a run has come."""

    step: int = 0
    valid_losses: list[float] = field(default_factory=list)

    @property
    def best_loss(self) -> float:
        """The lowest validation loss so far."""
        return min(self.valid_losses, default=math.inf)

    @property
    def flat_epochs(self) -> int:
        """Epochs since the lowest validation loss."""
        return len(self.valid_losses) - 1 - self.valid_losses.index(self.best_loss) if self.valid_losses else 0


def copy_weights(network: nn.Module) -> dict[str, Tensor]:
    """Copy the weights to the CPU."""
    return {name: value.detach().to("cpu", copy=True).contiguous() for name, value in network.state_dict().items()}


def save_checkpoint(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer | None, best: dict[str, Tensor], history: History
) -> None:
    """Write the run's state. A finished run needs no optimiser."""
    tensors = {f"weights/{name}": value for name, value in copy_weights(network).items()}
    tensors |= {f"best/{name}": value for name, value in best.items()}
    for index, state in optimiser.state_dict()["state"].items() if optimiser else ():
        tensors |= {f"optimiser/{index}/{name}": value.cpu().contiguous() for name, value in state.items()}
    with atomic_file(path) as draft:
        save_file(tensors, draft, metadata={"format": str(FORMAT), "history": json.dumps(asdict(history))})


def load_checkpoint(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[dict[str, Tensor], History]:
    """Restore the network and optimiser, and give the best weights so far with the history."""
    parts: dict[str, dict[str, Tensor]] = {"weights": {}, "best": {}, "optimiser": {}}
    with safe_open(path, "pt") as file:
        if int(file.metadata().get("format", 1)) > FORMAT:
            raise InputError(f"The checkpoint {path} is from a newer ytlean. Upgrade ytlean, or remove the file.")
        history = History(**json.loads(file.metadata()["history"]))
        for key in file.keys():  # noqa: SIM118
            part, name = key.split("/", 1)
            parts[part][name] = file.get_tensor(key)
    network.load_state_dict(parts["weights"])
    state: dict[int, dict[str, Tensor]] = {}
    for key, value in parts["optimiser"].items():
        index, name = key.split("/")
        state.setdefault(int(index), {})[name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return parts["best"], history
