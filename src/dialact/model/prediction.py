"""A model's answers for a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from dialact.corpus import Floats, Ints
from dialact.model.stages import State
from dialact.options.tagging import TagOptions


@dataclass(frozen=True)
class Prediction:
    """Arrays row for row with the corpus. Acts are positions in `names`."""

    names: Sequence[str]
    acts: Ints
    confidence: Floats
    runners_up: Ints | None = None
    probabilities: Floats | None = None
    agreement: Floats | None = None
    """For a committee, the share of its members that chose the act."""
    notices: tuple[str, ...] = ()
    """How the input differs from the training data, where that costs accuracy."""

    @classmethod
    def of(cls, state: State, options: TagOptions) -> "Prediction":
        acts = state.acts[:-1]
        own = state.rows, acts
        runners_up = None
        if options.runner_up:
            others = state.belief.copy()
            others[own] = -1
            runners_up = others.argmax(1)
        probabilities = state.belief if options.probabilities else None
        agreement = None if state.votes is None else state.votes[own]
        return cls(state.names, acts, state.belief[own], runners_up, probabilities, agreement)

    @classmethod
    def joined(cls, parts: Sequence["Prediction"], notices: Sequence[str]) -> "Prediction":
        fields = ("acts", "confidence", "runners_up", "probabilities", "agreement")
        present = (name for name in fields if getattr(parts[0], name) is not None)
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in present}
        return cls(parts[0].names, **arrays, notices=tuple(notices))

    def _named(self, name: str, acts: Ints) -> pl.Series:
        return pl.Series(name, [act or None for act in self.names], pl.String).gather(acts)

    @property
    def labels(self) -> pl.Series:
        """Each utterance's act; null where no rule gave one."""
        return self._named("predicted_act", self.acts)

    def columns(self, min_confidence: float = 0.0) -> pl.DataFrame:
        """The columns that `tag` adds."""

        def share(name: str, values: Floats) -> pl.Series:
            return pl.Series(name, values.astype(np.float64).round(4))

        labels, confidence = self.labels, share("confidence", self.confidence)
        if labels.has_nulls():
            confidence = confidence.scatter(labels.is_null().arg_true(), None)
        if min_confidence:
            labels = labels.scatter((confidence < min_confidence).arg_true(), None)
        added = [labels, confidence]
        if self.agreement is not None:
            added.append(share("predicted_agreement", self.agreement))
        if self.runners_up is not None:
            added.append(
                self._named("predicted_runner_up", self.runners_up).set(pl.Series(self.runners_up == self.acts), None)
            )
        if self.probabilities is not None:
            added += (share(f"predicted_p_{act}", self.probabilities[:, i]) for i, act in enumerate(self.names) if act)
        return pl.DataFrame(added)
