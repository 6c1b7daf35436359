"""The one training loop.

All chance in a step comes from the seed and the step's number. So a checkpoint needs no random state, and a run that is
killed and resumed ends with the very weights of one that was left alone.
"""

import math
import os
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import broadcast_object_list

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.jobs.messages import Cancelled, Progress, Report
from commentary_studio.core.runs.config import Config
from commentary_studio.core.runs.run import Entry, Run
from commentary_studio.models.runtime.devices import choose_device, precision_for
from commentary_studio.models.runtime.weights import load_tensors, load_weights, put_weights, save_tensors, weights_of

_CHECKPOINT_SECONDS = 120
_POINTS_PER_EPOCH = 10
_LARGEST_GRADIENT = 1.0


@dataclass(frozen=True)
class Validation:
    scores: dict[str, float]  # The first picks the checkpoint; more is better.
    samples: list[tuple[str, str]] = field(default_factory=list)

    @property
    def score(self) -> float:
        return next(iter(self.scores.values()))


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One network to fit. Its best weights go in a file of its name."""

    name: str
    network: torch.nn.Module
    examples: Sequence[Any]
    loss: Callable[[list[Any]], torch.Tensor]  # The mean over a batch's examples.
    validate: Callable[[], Validation]
    config: Config
    stored: str = ""  # Only weights whose names hold this.
    untuned: Callable[[], float] | None = None  # Given for the stage whose score is the model's.
    pace: Callable[[str], float] = lambda name: 1.0  # Of a parameter, as a factor on the learning rate.


@dataclass
class _Place:
    step: int = 0
    best: float | None = None
    untuned: float | None = None
    epochs_since_best: int = 0
    events_bytes: int = 0


class _Loss(torch.nn.Module):
    """Accelerate wraps a module's `forward`, for mixed precision and for sharing gradients."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.network, self._loss = stage.network, stage.loss

    def forward(self, batch: list[Any]) -> torch.Tensor:
        return self._loss(batch)


def accelerator_for(device_name: str) -> Accelerator:
    device = choose_device(device_name)
    if device.index is not None and "LOCAL_RANK" not in os.environ:
        os.environ["ACCELERATE_TORCH_DEVICE"] = str(device)
    precision = "no" if device.type != "cuda" else "bf16" if precision_for(device) == torch.bfloat16 else "fp16"
    sharing = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(cpu=device.type == "cpu", mixed_precision=precision, kwargs_handlers=[sharing])


class Fitting:
    def __init__(
        self,
        run: Run,
        stage: Stage,
        accelerator: Accelerator,
        report: Report,
        on_best: Callable[[Validation, float | None], None],
    ) -> None:
        self._run, self._stage, self._accelerator, self._report, self._on_best = (
            run,
            stage,
            accelerator,
            report,
            on_best,
        )
        config = self._config = stage.config
        self._best_file, self._checkpoint, self._done = (
            run.folder / name
            for name in (f"{stage.name}.safetensors", f"{stage.name}.checkpoint", f".{stage.name}.done")
        )
        self._per_step = config.batch_size * config.accumulation
        self._steps_per_epoch = math.ceil(len(stage.examples) / self._per_step)
        self._steps = config.epochs * self._steps_per_epoch
        self._place, self._saved_at = _Place(), time.monotonic()

    def fit(self) -> None:
        """Leaves the network with its best weights."""
        stage = self._stage
        stage.network.to(self._accelerator.device)
        if not self._done.exists():
            self._prepare()
            self._train()
            if self._accelerator.is_main_process:
                self._done.touch()
                self._checkpoint.unlink(missing_ok=True)
            self._accelerator.wait_for_everyone()
            self._accelerator.free_memory()
        load_weights(stage.network.eval(), self._best_file, stage.stored)

    def _prepare(self) -> None:
        stage = self._stage
        learning = [(name, value) for name, value in stage.network.named_parameters() if value.requires_grad]
        paces = sorted({stage.pace(name) for name, _ in learning})
        groups = [
            {"params": [value for name, value in learning if stage.pace(name) == pace], "pace": pace} for pace in paces
        ]
        self._parameters = dict(learning)
        self._adam = torch.optim.AdamW(groups, weight_decay=self._config.weight_decay, fused=True)
        if self._checkpoint.exists():
            self._restore()
        else:
            earlier = Path(self._run.plan.init or "", self._best_file.name)
            if self._run.plan.init and (earlier.exists() or stage.untuned):
                load_weights(stage.network, earlier, stage.stored)
            self._accelerator.wait_for_everyone()
            if stage.untuned and self._accelerator.is_main_process:
                self._report(Progress("train", "Scoring the untuned model"))
                stage.network.eval()
                self._place.untuned = stage.untuned()
            self._save()
        self._module, self._optimizer = self._accelerator.prepare(_Loss(stage), self._adam)

    def _train(self) -> None:
        place, config, losses = self._place, self._config, []
        while place.step < self._steps and place.epochs_since_best < config.patience:
            epoch, step = divmod(place.step, self._steps_per_epoch)
            try:
                self._agree_to_go_on(f"Training the {self._stage.name}: epoch {epoch + 1} of {config.epochs}")
                order = np.random.default_rng([config.seed, epoch]).permutation(len(self._stage.examples))
            except Cancelled:
                self._save()
                raise
            losses.append(self._step(order[step * self._per_step :][: self._per_step].tolist()))
            place.step += 1
            ends_epoch = step + 1 == self._steps_per_epoch
            if ends_epoch or len(losses) * _POINTS_PER_EPOCH >= self._steps_per_epoch:
                self._record(loss=float(np.mean(losses)))
                losses = []
            if ends_epoch:
                self._validate()
            if ends_epoch or time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
                self._save()

    def _agree_to_go_on(self, label: str) -> None:
        """Processes stop together, or the rest would wait for ever."""
        try:
            self._report(Progress("train", label, self._place.step, self._steps))
        except Cancelled:
            self._accelerator.set_trigger()
        if self._accelerator.check_trigger():
            raise Cancelled

    def _step(self, indices: list[int]) -> float:
        accelerator, config, step = self._accelerator, self._config, self._place.step
        rank, world = accelerator.process_index, accelerator.num_processes
        torch.manual_seed(int(np.random.default_rng([config.seed, step, rank, 1]).integers(2**62)))
        self._module.train()
        total = torch.zeros((), device=accelerator.device)
        for start in range(0, len(indices), config.batch_size):
            own = indices[start : start + config.batch_size][rank::world]
            with nullcontext() if start + config.batch_size >= len(indices) else accelerator.no_sync(self._module):
                # A process with no share still takes part in the exchange, at no weight.
                loss = (
                    self._module([self._stage.examples[index] for index in own or indices[:1]])
                    * len(own)
                    / len(indices)
                )
                accelerator.backward(loss * world)
            total += loss.detach()
        norm = accelerator.clip_grad_norm_(self._parameters.values(), _LARGEST_GRADIENT)
        mean = float(accelerator.reduce(total, "sum"))
        if not math.isfinite(mean) or not (accelerator.scaler or math.isfinite(norm)):
            advice = "The last good checkpoint is kept. Start a new run with a lower learning_rate."
            raise StudioError(f"The loss stopped being a number at step {step + 1}. {advice}")
        warm = max(1, round(config.warm_up * self._steps))
        for group in self._adam.param_groups:
            group["lr"] = (
                config.learning_rate
                * group["pace"]
                * min((step + 1) / warm, (self._steps - step) / max(1, self._steps - warm))
            )
        self._optimizer.step()
        self._optimizer.zero_grad()
        return mean

    def _validate(self) -> None:
        place, stage = self._place, self._stage
        if self._accelerator.is_main_process:
            stage.network.eval()
            with torch.no_grad():
                found = stage.validate()
            self._record(scores=found.scores, samples=found.samples)
            place.epochs_since_best += 1
            if place.best is None or found.score > place.best:
                place.best, place.epochs_since_best = found.score, 0
                save_tensors(self._best_file, weights_of(stage.network, stage.stored))
                self._on_best(found, place.untuned)
        place.best, place.epochs_since_best = broadcast_object_list([place.best, place.epochs_since_best])

    def _record(self, **facts: Any) -> None:
        if self._accelerator.is_main_process:
            self._run.record(Entry(self._stage.name, self._place.step / self._steps_per_epoch, **facts))

    def _save(self) -> None:
        if self._accelerator.is_main_process:
            tensors = weights_of(self._stage.network, self._stage.stored)
            for name, parameter in self._parameters.items():
                tensors |= {f"{name}/{part}": value for part, value in self._adam.state.get(parameter, {}).items()}
            self._place.events_bytes = self._run.events.stat().st_size if self._run.events.exists() else 0
            save_tensors(self._checkpoint, tensors, asdict(self._place))
        self._saved_at = time.monotonic()

    def _restore(self) -> None:
        try:
            tensors, facts = load_tensors(self._checkpoint)
        except StudioError as error:
            raise StudioError(f"{error}. Delete it and resume, and the {self._stage.name} starts over") from error
        put_weights(weights_of(self._stage.network, self._stage.stored), tensors, self._checkpoint)
        for key, value in tensors.items():
            name, _, part = key.partition("/")
            if part:
                self._adam.state[self._parameters[name]][part] = value.clone().to(self._accelerator.device)
        self._place = _Place(**facts)
        if self._accelerator.is_main_process and self._run.events.exists():
            os.truncate(self._run.events, min(self._place.events_bytes, self._run.events.stat().st_size))
