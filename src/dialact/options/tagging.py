"""What tagging adds to the input."""

from dataclasses import dataclass

from dialact.errors import DialactError


@dataclass(frozen=True, kw_only=True)
class TagOptions:
    min_confidence: float = 0.0
    """Leave the act blank where the confidence, from 0 to 1, is lower than this."""
    runner_up: bool = False
    """Add the second most probable act, as `predicted_runner_up`."""
    probabilities: bool = False
    """Add every act's probability, as `predicted_p_ACT`."""

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise DialactError(f"--min-confidence must be between 0 and 1, not {self.min_confidence}.")
