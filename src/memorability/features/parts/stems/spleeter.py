"""Stems from Spleeter (Hennequin et al., 2020), which runs as a worker in its own environment."""

import os
import subprocess
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
import soxr

from memorability.audio.format import RATE, Audio
from memorability.errors import MemorabilityError
from memorability.features.extraction.base import resample
from memorability.features.parts.stems import spleeter_worker as worker
from memorability.features.parts.stems.spleeter_setup import (
    bad_model,
    checkpoint,
    ensure_environment,
    model_folder,
)
from memorability.study.params.features import HandcraftedOptions

__all__ = ["Separator", "ensure_environment", "load", "load_vocal_remover", "model_folder"]


class Separator:
    """Turns audio (samples,) into vocals, bass, drums and other (4, samples), with one worker."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the worker)
        # Without -I, the script would import this very file as `spleeter`.
        self.process = subprocess.Popen(
            [ensure_environment(), "-I", worker.__file__, checkpoint(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"TF_CPP_MIN_LOG_LEVEL": "2", "OMP_NUM_THREADS": "1"},
        )
        weakref.finalize(self, _stop, self.process, self._log)
        self._reply()

    def __call__(self, samples: Audio) -> Audio:
        assert self.process.stdin
        # One sample more, so that rounding in two resamplers cannot shorten the result.
        with suppress(BrokenPipeError):
            worker.send(self.process.stdin, resample(np.pad(samples, (0, 1)), worker.RATE))
        stems = self._reply().reshape(len(worker.STEMS), -1)
        return np.stack([soxr.resample(stem, worker.RATE, RATE)[: len(samples)] for stem in stems])

    def _reply(self) -> Audio:
        assert self.process.stdout
        reply = worker.receive(self.process.stdout)
        if reply is not None:
            return reply
        if self.process.wait() == worker.BAD_CHECKPOINT:
            raise bad_model(self._folder)
        self._log.seek(0)
        raise MemorabilityError(
            f"Spleeter stopped with code {self.process.returncode}; is memory short? It said:\n"
            + self._log.read()[-1500:].decode(errors="replace")
        )


def load(options: HandcraftedOptions) -> Separator:
    return Separator(model_folder(options))


def load_vocal_remover(options: HandcraftedOptions) -> Callable[[Audio], Audio]:
    """A function from an excerpt to its accompaniment: the sum of every stem but the vocals."""
    separate = load(options)
    return lambda excerpt: separate(excerpt)[1:].sum(axis=0)


def _stop(process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
    with suppress(BrokenPipeError), log, process:
        process.kill()
