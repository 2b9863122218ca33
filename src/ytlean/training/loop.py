"""The one training loop."""

import hashlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor
from torch.nn import functional

from ytlean.core.errors import InputError
from ytlean.core.progress import note, track
from ytlean.models.heads import Floats, Heads
from ytlean.training.batches import Batch, ordered_batches, shuffled_batches
from ytlean.training.checkpoints import History, copy_weights, load_checkpoint, save_checkpoint
from ytlean.training.examples import Examples
from ytlean.training.networks import Network

CHECKPOINT_SECONDS = 180
WARM_UP_SHARE = 0.05


@dataclass(frozen=True)
class Schedule:
    """How to optimise. With `decay` the rate warms up and then falls to zero; without, it is constant."""

    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    decay: bool = True
    patience: int | None = None
    clip: float | None = None
    seed: int = 0


def make_accelerator() -> Accelerator:
    """Use CUDA or MPS when present, and 16-bit arithmetic wherever the hardware has it."""
    on_cpu = False
    if torch.cuda.is_available():
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
        # cuDNN plans its attention afresh for each shape, and batches of similar length come in many.
        torch.backends.cuda.enable_cudnn_sdp(False)
    elif torch.backends.mps.is_available():
        precision = "fp16"
    else:
        on_cpu, precision = True, "bf16" if torch.cpu._is_avx512_bf16_supported() else "no"
    # Unless told that it is on the CPU, each of several launched processes would train alone.
    return Accelerator(mixed_precision=precision, cpu=on_cpu)


def head_losses(outputs: Tensor, targets: Tensor, heads: Heads) -> Tensor:
    """Give each row's loss on each head."""
    losses = []
    for head, span in heads.spans.items():
        own, target = outputs[:, span], targets[:, span]
        if head == "gate":
            losses.append(functional.binary_cross_entropy_with_logits(own, target, reduction="none")[:, 0])
        elif head == "score" and heads.regression:
            losses.append((own - target).square()[:, 0])
        else:
            losses.append(functional.cross_entropy(own, target, reduction="none"))
    return torch.stack(losses, dim=1)


@torch.no_grad()
def predict(network: Network, examples: Examples, *, batch_size: int = 128) -> Floats:
    """Give the raw outputs, averaged over each row's passages."""
    network.eval()
    device = next(network.parameters()).device
    totals, counts = np.zeros_like(examples.targets), np.zeros((len(examples), 1), np.float32)
    for batch in ordered_batches(network, examples.texts, size=batch_size):
        np.add.at(totals, batch.rows, network(batch.ids.to(device), batch.mask.to(device)).float().cpu().numpy())
        np.add.at(counts, batch.rows, 1)
    return totals / counts


def validation_loss(outputs: Floats, examples: Examples) -> float:
    """Give the sum over heads of the weighted mean loss."""
    losses = head_losses(torch.from_numpy(outputs), torch.from_numpy(examples.targets), examples.heads).numpy()
    return float(((losses * examples.weights).sum(axis=0) / np.maximum(examples.weights.sum(axis=0), 1e-9)).sum())


class _Run:
    """One network's training, from the start or from its checkpoint."""

    def __init__(self, network: Network, train: Examples, schedule: Schedule, checkpoint: Path) -> None:
        self.network, self.train, self.schedule, self.checkpoint = network, train, schedule, checkpoint
        self.accelerator = make_accelerator()
        network.to(self.accelerator.device)
        groups = network.parameter_groups(schedule.learning_rate)
        self.peak_rates = [group["lr"] for group in groups]
        optimiser = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
        self.best, self.history = (
            load_checkpoint(checkpoint, network, optimiser) if checkpoint.exists() else ({}, History())
        )
        self.model, self.optimiser = self.accelerator.prepare(network, optimiser)
        self.epoch_steps = math.ceil(len(train) / schedule.batch_size) // self.accelerator.num_processes
        if not self.epoch_steps:
            raise InputError(f"{len(train)} rows are too few for {self.accelerator.num_processes} processes.")
        self.total_steps = self.epoch_steps * schedule.epochs
        self.saved_at = time.monotonic()

    @property
    def finished(self) -> bool:
        patience = self.schedule.patience or math.inf
        return len(self.history.valid_losses) >= self.schedule.epochs or self.history.flat_epochs >= patience

    def remaining_batches(self) -> Iterator[Batch]:
        """This process's share of what is left of the current epoch."""
        epoch, processes = len(self.history.valid_losses), self.accelerator.num_processes
        batches = shuffled_batches(
            self.network, self.train.texts, size=self.schedule.batch_size, seed=self.schedule.seed, epoch=epoch
        )
        done = self.history.step - epoch * self.epoch_steps
        return islice(
            batches, done * processes + self.accelerator.process_index, self.epoch_steps * processes, processes
        )

    def step(self, batch: Batch) -> None:
        step, device = self.history.step, self.accelerator.device
        # Seeding each step makes a resumed run draw the same dropout as an unbroken one.
        processes = self.accelerator.num_processes
        reseed = torch.default_generator.manual_seed if device.type == "cpu" else torch.manual_seed
        reseed(self.schedule.seed * 1_000_003 + step * processes + self.accelerator.process_index)
        factor = min((step + 1) / (WARM_UP_SHARE * self.total_steps), 1 - step / self.total_steps)
        for group, peak in zip(self.optimiser.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak * factor if self.schedule.decay else peak
        self.model.train()
        outputs = self.model(batch.ids.to(device), batch.mask.to(device))
        targets, weights = (
            torch.from_numpy(array[batch.rows]).to(device) for array in (self.train.targets, self.train.weights)
        )
        loss = (head_losses(outputs, targets, self.train.heads) * weights).sum() / self.schedule.batch_size
        self.accelerator.backward(loss)
        if self.schedule.clip:
            self.accelerator.clip_grad_norm_(self.network.parameters(), self.schedule.clip)
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.history.step += 1
        if time.monotonic() - self.saved_at > CHECKPOINT_SECONDS:
            self.save()

    def end_epoch(self, valid: Examples, *, keep_best: bool) -> None:
        own_loss = torch.tensor(validation_loss(predict(self.network, valid), valid), device=self.accelerator.device)
        # Every process must see one number, or they could stop at different epochs.
        loss = self.accelerator.reduce(own_loss, "mean").item()
        if not math.isfinite(loss):
            raise InputError(f"Training diverged at learning rate {self.schedule.learning_rate}. Lower it.")
        if loss < self.history.best_loss or not keep_best:
            self.best = copy_weights(self.network)
        self.history.valid_losses.append(loss)
        note(f"Epoch {len(self.history.valid_losses)}: validation loss {loss:.4f}")
        if self.finished:
            self.network.load_state_dict(self.best)
            self.best = {}
        self.save()

    def save(self) -> None:
        if self.accelerator.is_main_process:
            save_checkpoint(
                self.checkpoint, self.network, None if self.finished else self.optimiser, self.best, self.history
            )
        self.saved_at = time.monotonic()


def _run_key(network: Network, train: Examples, valid: Examples, schedule: Schedule) -> str:
    """Identify a run, so that a checkpoint of other data, weights or settings is never resumed."""
    digest = hashlib.sha256(f"{schedule}{train.fingerprint()}{valid.fingerprint()}".encode())
    digest.update(repr([list(map(int, ids)) for ids in network.tokenise(train.texts[:1000, 0].fill_null(""))]).encode())
    for weight in network.parameters():
        digest.update(bytes([weight.requires_grad]))
        digest.update(weight.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()[:20]


def fit(
    network: Network, train: Examples, valid: Examples, schedule: Schedule, *, checkpoints: Path, keep_best: bool = True
) -> History:
    """Train `network` in place, ending on the CPU with the weights of its best epoch by validation loss, or its last.

    Seed torch before building the network: its starting weights are part of what a checkpoint is known by.
    """
    run = _Run(network, train, schedule, checkpoints / f"{_run_key(network, train, valid, schedule)}.safetensors")
    if run.history.step:
        note(f"Resuming from step {run.history.step:,} of {run.total_steps:,}.")
    with track("Training", run.total_steps) as advance:
        advance(run.history.step)
        while not run.finished:
            for batch in run.remaining_batches():
                run.step(batch)
                advance(1)
            run.end_epoch(valid, keep_best=keep_best)
    # The next run may look for this one's checkpoint, and every process must get the same answer.
    run.accelerator.wait_for_everyone()
    run.accelerator.unwrap_model(run.model, keep_fp32_wrapper=False).cpu()
    return run.history
