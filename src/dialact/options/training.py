"""How to learn."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, Self, get_args

from dialact.errors import DialactError, suggest
from dialact.options.parallel import ParallelOptions

Method = Literal["weighted", "list", "committee"]
Context = Literal["both", "past", "revise"]
Variation = Literal["reweight", "resample", "seed"]
Weak = Literal["self", "brill", "weighted"]
CueMethod = Literal["entropy", "cooccurrence"]

_LISTS_ONLY = ("min_precision", "samples", "recycle")
_RANGES = {
    "min_score": (1, 10**9),
    "min_precision": (0, 1),
    "max_rules": (0, 10**9),
    "samples": (1, 1000),
    "members": (2, 201),
    "seed": (0, 2**63),
}
_CHOICES = {"method": Method, "context": Context, "vary": Variation, "weak": Weak}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True, kw_only=True)
class TrainOptions(ParallelOptions):
    method: Method | None = None
    """Weighted rules, one list of replacement rules, or a committee of lists. The default is weighted, or list when
    --min-score, --min-precision, --samples, --recycle or --unlabelled is given."""
    templates: str | Path = "default"
    """The kinds of rule to consider: default, mutbl, wide, or a file."""
    min_score: int | None = None
    """Keep a list's rules that fix this many more utterances than they break (default 4; 3 under 2,000 coded
    utterances). A weighted rule must match this many."""
    min_precision: float | None = None
    """Keep a list's rules whose fixes are at least this share of their fixes and breaks."""
    max_rules: int | None = None
    """The most rules to learn; for a committee, for each member."""
    samples: int | None = None
    """Monte Carlo search: random rules to try for each mistagged utterance."""
    context: Context = "both"
    """Read earlier and later utterances, only earlier ones, or learn one rule set of each kind for live tagging."""
    initial: str = "majority"
    """Where acts start: majority, or a column that holds a first guess."""
    rules: Path | None = None
    """Your own rules. A list starts from them; they follow weighted rules and override them."""
    feature: tuple[str, ...] = ()
    """A column that rules may read. Repeat it for more."""
    keep_case: bool = False
    """Tell capital letters from small ones."""
    keep_rare_words: bool = False
    """Let rules quote words and names that occur in one dialogue only."""
    language: str = "english"
    """Word lists for the grammatical features and built-in classes: english, or a file."""
    classes: tuple[str, ...] = ()
    """Learn rules about word classes: builtin, proposed (from the corpus), or a file. Repeat it to combine them."""
    cues: str | Path | None = None
    """Use cue phrases in place of all words and bigrams: entropy, cooccurrence, or a file from `dialact cues`."""
    recycle: Path | None = None
    """An earlier model, whose rules seed the candidates."""
    members: int = 12
    """The size of a committee."""
    vary: Variation = "reweight"
    """How a committee's members differ: in samples of the data that stress earlier members' errors, in plain samples,
    or in the seed of a Monte Carlo search."""
    unlabelled: tuple[Path, ...] = ()
    """Uncoded dialogues to learn from as well."""
    weak: Weak = "weighted"
    """What labels those: a committee's confident acts, Brill's unsupervised rules on top of them, or weighted rules."""
    balance: bool = False
    """Favour rare acts: usually higher macro-F1 for lower accuracy. Weighted rules only."""
    then_list: bool = False
    """After weighted rules, learn replacement rules that correct them."""
    predict_next: bool = False
    """Also learn to predict the next act before it is spoken."""
    seed: int = 0
    """Seed of every random choice."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("feature", "classes", "unlabelled"):
            value = getattr(self, name)
            object.__setattr__(self, name, tuple(value) if isinstance(value, list | tuple) else (value,))
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (*get_args(choices), getattr(TrainOptions, name)):
                raise DialactError(
                    f"{flag(name)} must be one of {', '.join(get_args(choices))}, not {getattr(self, name)!r}."
                )
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                limits = f"{low} or more" if high >= 10**9 else f"between {low} and {high}"
                raise DialactError(f"{flag(name)} must be {limits}, not {value}.")
        for_lists = [name for name in _LISTS_ONLY if getattr(self, name) is not None]
        if self.method is None:
            wants_list = for_lists or self.min_score or self.unlabelled
            object.__setattr__(
                self, "method", "list" if wants_list and not (self.balance or self.then_list) else "weighted"
            )
        if self.method == "weighted" and for_lists and not self.then_list:
            raise DialactError(f"{flag(for_lists[0])} is for rule lists. Add --method list.")
        if self.method != "weighted" and (self.balance or self.then_list):
            raise DialactError(f"{flag('balance' if self.balance else 'then_list')} needs --method weighted.")

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        """From keyword arguments, with a clear error for a misspelt one."""
        known = [field.name for field in fields(cls)]
        for name in options:
            if name not in known:
                raise DialactError(f"unknown option {name!r}.{suggest(name, known)}")
        return cls(**options)

    def record(self) -> dict[str, str]:
        """The options that shape a model, for its header. Files appear by name only, and in-memory data not at all."""

        def shown(name: str, value: object) -> str:
            if isinstance(value, tuple):
                return "yes" if name == "unlabelled" else "+".join(shown(name, part) for part in value)
            is_file = name in ("templates", "rules", "language", "classes", "cues", "recycle")
            return "yes" if value is True else Path(str(value)).name if is_file else str(value)

        always, never = ("method", "templates", "context", "seed"), ("jobs", "scheduler")
        changed = (f.name for f in fields(self) if f.name in always or getattr(self, f.name) != f.default)
        return {name: shown(name, getattr(self, name)) for name in changed if name not in never}
