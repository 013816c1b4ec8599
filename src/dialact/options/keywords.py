"""Typed keywords for the Python verbs, from the dataclasses that declare the options.

Python's types cannot join two parameter lists, but dataclasses can: a verb's call is a subclass of its options that
adds the verb's other parameters. Calls are never made into objects. A verb gets just the keywords that were given.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, Field, dataclass, field, fields
from inspect import Parameter, signature
from os import PathLike
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, TypeVar, cast, dataclass_transform

from dialact.options.reading import ReadOptions
from dialact.options.study import Layout
from dialact.options.tagging import TagOptions
from dialact.options.training import CueMethod, TrainOptions

if TYPE_CHECKING:
    from dialact.model import Model

P = ParamSpec("P")
R = TypeVar("R")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def _call(kw_only: bool = False) -> Callable[[type[R]], type[R]]:
    """A dataclass without the methods and the docstring, whose making would slow the start of every command."""

    def decorate(cls: type[R]) -> type[R]:
        cls.__doc__ = cls.__name__
        return dataclass(init=False, repr=False, eq=False, frozen=True, kw_only=kw_only)(cls)

    return decorate


def _parameters(call: Any) -> list[Parameter]:
    def parameter(own: Field[Any]) -> Parameter:
        default = Parameter.empty if own.default is MISSING else own.default
        kind = Parameter.KEYWORD_ONLY if own.kw_only else Parameter.POSITIONAL_OR_KEYWORD
        return Parameter(own.name, kind, default=default, annotation=own.type)

    return sorted(map(parameter, fields(call)), key=lambda found: found.kind)


def keywords(call: Callable[P, object]) -> Callable[[Callable[..., R]], Callable[P, R]]:
    """Type checkers see the parameters of `call`, and `help` shows them in place of the verb's `**options`."""

    def decorate(verb: Any) -> Any:
        declared = signature(verb)
        named = {name: p for name, p in declared.parameters.items() if p.kind != p.VAR_KEYWORD}
        offered = _parameters(call)
        if missing := named.keys() - {"self", *(p.name for p in offered)}:
            raise TypeError(f"{call.__name__} lacks {sorted(missing)}, which {verb.__name__} takes")
        options = (p for p in offered if p.name not in named)
        verb.__signature__ = declared.replace(parameters=[*named.values(), *options])
        return verb

    return decorate


def method_keywords(call: Callable[P, object]) -> Callable[[Callable[..., R]], Callable[Concatenate[Any, P], R]]:
    return cast(Any, keywords(call))


@_call(kw_only=True)
class ReadCall(ReadOptions):
    source: Any = field(kw_only=False)
    remembered: Any = None


@_call()
class ModelReadCall(ReadOptions):
    data: Any


@_call()
class TagCall(TagOptions, ReadOptions):
    data: Any


@_call()
class EvaluateCall(ModelReadCall):
    split: Literal["acts"] | None = field(default=None, kw_only=True)  # type: ignore[assignment]


@_call()
class ExplainCall(ModelReadCall):
    rows: Iterable[int] | None = None


@_call()
class CuesCall(ModelReadCall):
    by: CueMethod = "cooccurrence"
    min_count: int = 5
    keep_case: bool = False


@_call()
class RuleUseCall(ReadOptions):
    model: "Model"
    data: Any
    n_examples: int = 2


@_call()
class ByActCall(ReadOptions):
    model: "Model"
    data: Any = None
    top: int | None = field(default=None, kw_only=True)


@_call()
class DiffCall(ReadOptions):
    old: "Model"
    new: "Model"
    data: Any = None


@_call(kw_only=True)
class TrainCall(TrainOptions, ReadOptions):
    data: Any = field(kw_only=False)
    progress: Callable[[str], None] | bool | None = None


@_call(kw_only=True)
class UpdateCall(TrainOptions, ReadOptions):
    model: "Model" = field(kw_only=False)
    data: Any = field(kw_only=False)
    progress: Callable[[str], None] | bool | None = None


@_call(kw_only=True)
class FoldsCall(TrainCall):
    folds: int = 5


@_call(kw_only=True)
class CrossvalCall(FoldsCall):
    split: Literal["acts"] | None = None  # type: ignore[assignment]


@_call(kw_only=True)
class CheckCall(FoldsCall):
    by: Sequence[str] = ()


@_call(kw_only=True)
class CompareCall(FoldsCall):
    systems: Sequence[str] = ()


@_call(kw_only=True)
class TransitionsCall(TrainCall):
    by: Sequence[str] = ()
    model: "Model | None" = None
    folds: int | None = None


@_call(kw_only=True)
class _RatesCall(TransitionsCall):
    ratio: Sequence[str] = ()
    contrast: str | None = None


@_call(kw_only=True)
class CountsCall(_RatesCall):
    layout: Layout = "long"
    width: float | None = None


@_call(kw_only=True)
class ChartCall(_RatesCall):
    path: str | PathLike[str] = field(kw_only=False)
    force: bool = False


@_call(kw_only=True)
class ReportCall(ChartCall):
    with_text: bool = True


@_call(kw_only=True)
class AgreementCall(ModelReadCall):
    coders: Sequence[str] = ()
    by: Sequence[str] = ()
    model: "Model | None" = None
