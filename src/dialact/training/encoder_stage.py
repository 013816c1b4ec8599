"""`--encoder`: a head learns apart from the rules, and held-out scores say how much each of the two should count."""

from dataclasses import replace

import numpy as np

from dialact.corpus import Bools, Floats, Ints
from dialact.encode import fitting, open_encoder
from dialact.encode.head import Head
from dialact.features.speakers import role_of
from dialact.parallel import one_blas_thread
from dialact.rulebook.stages.encoder import EncoderStage, inputs_of
from dialact.training.preparation import Preparation
from dialact.training.weighted import MIN_TO_TUNE, N_FOLDS

_MAX_ROLES, _MIN_LINES = 8, 10


class Blend:
    """Its methods take the rules' held-out scores, give the factor for their weights, and leave `stages`."""

    @one_blas_thread()
    def __init__(self, prepared: Preparation) -> None:
        data, options = prepared.data, prepared.options
        assert options.encoder
        self._data, self._seed, self._monitor = data, options.seed, prepared.monitor
        self._rows: Ints = (data.is_human if data.is_human.any() else data.gold >= 0).nonzero()[0]
        folds = (np.isin(self._rows, fold).nonzero()[0] for fold in data.folds(N_FOLDS, options.seed, MIN_TO_TUNE))
        self._folds = [fold for fold in folds if len(fold)] if data.is_human.any() else []
        self._folds *= len(self._folds) > 1
        self._judges = np.arange(len(self._rows) if self._folds else 0)
        self._offsets, self._roles = (0, -1, 1) if options.context == "both" else (0, -1), self._common_roles()
        encoder = open_encoder(options.encoder)
        self._identity = encoder.identity
        self._inputs = inputs_of(encoder, data.frame, self._rows, self._offsets, self._roles, self._monitor.report)
        self.stages: list[EncoderStage] = []
        self.n_passes = 0
        """With one code a line, the passes that come before the stage."""

    def _common_roles(self) -> tuple[str, ...]:
        """Roles, and never names."""
        speakers, names = self._data.frame.speaker_codes
        roles, ids = np.unique([role_of(name) for name in names], return_inverse=True)
        counts = np.bincount(ids[speakers[self._rows]], minlength=len(roles))
        common = [i for i in (-counts).argsort(kind="stable") if roles[i] and counts[i] >= _MIN_LINES]
        return tuple(str(roles[i]) for i in common[:_MAX_ROLES])

    def _add(self, acts: tuple[str, ...], centre: Floats, layers: list[Floats], factor: float) -> None:
        head = Head.of(centre, layers).times(factor)
        self.stages.append(EncoderStage(self._identity, acts, self._offsets, self._roles, head))

    @one_blas_thread()
    def one_code(self, scores: Floats, n_passes: int) -> tuple[float, Floats]:
        """Also gives the held-out scores of both together."""
        self.n_passes = n_passes
        self._monitor.report("Learning from the encoder's vectors")
        rows, judges, acts = self._rows, self._judges, tuple(self._data.acts)
        truth = self._data.gold[rows, None] == np.arange(len(acts))
        head, held_out = fitting.fit_networks(self._inputs, truth, self._folds, self._seed)
        own, other, _ = fitting.weigh(scores[rows[judges]], held_out[judges], truth[judges]).tolist()
        self._add(acts, head.centre, list(head.layers), other)
        scores = scores * own
        scores[rows] += other * held_out
        return own, scores

    def scale(self, factor: float) -> None:
        self.stages = [replace(stage, head=stage.head.times(factor)) for stage in self.stages]

    @one_blas_thread()
    def several_codes(self, scores: Floats, truth: Bools) -> tuple[Floats, Floats]:
        """For each code, the factor and the shift that calibrate both together, as Platt's do for rules alone.

        `scores` is changed so that the two, applied to it, give the held-out log odds of both.
        """
        self._monitor.report("Learning from the encoder's vectors")
        rows, judges, truth = self._rows, self._judges, truth[self._rows]
        centre, layer, held_out = fitting.fit_ridge(self._inputs, truth, self._folds)
        slopes, shifts = np.ones(truth.shape[1]), np.zeros(truth.shape[1])
        for k, code in enumerate(self._data.acts[: truth.shape[1]]):
            # The head's scores centre on 0, so the rules' must too, or a smaller factor would shift them.
            mean = float(scores[rows, k].mean())
            own = scores[rows[judges], k, None] - mean
            slopes[k], other, shift = fitting.weigh(own, held_out[judges, k, None], truth[judges, k, None], mean)
            shifts[k] = shift - slopes[k] * mean
            self._add((code,), centre, [layer[:, [k]]], other)
            scores[rows, k] += other / slopes[k] * held_out[:, k]
        return slopes, shifts
