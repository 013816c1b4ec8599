"""`dialact rules`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import dialact
from dialact.cli.results import TablePath, check_output, inputs_of, save
from dialact.cli.shared import AsJson, note, notes, print_json, read_data
from dialact.errors import DialactError
from dialact.options.reading import ReadOptions

_N_CHANGES = 20


@dataclass(frozen=True, kw_only=True)
class _Reading(ReadOptions):
    act: Annotated[tuple[str, ...], Parameter(name="--act-column")] = ()
    """Column of --data that holds the act."""


_DEFAULT_READING = _Reading()


def rules(
    model: Path | None = None, /, *, act: tuple[str, ...] = (), word: tuple[str, ...] = (), top: int | None = None,
    data: tuple[Path, ...] = (), examples: int = 2, against: Path | None = None, output: TablePath = None,
    as_json: AsJson = False, reading: Annotated[_Reading, Parameter(name="*", group="Reading")] = _DEFAULT_READING,
) -> None:  # fmt: skip
    """List a model's rules, each with its English reading. The listing loads again as a model.

    Parameters
    ----------
    model
        Model file. Default: the built-in model.
    act
        Only rules that give or replace this act, or favour it most. Repeat it for several.
    word
        Only rules that quote this word or phrase. Repeat it for several.
    top
        Only the first this many.
    data
        A file or folder on which to show each rule's matches, precision and examples. Repeat it for several.
    examples
        With --data, how many right examples to show for each rule, and how many wrong ones.
    against
        An earlier model. Show the rules that differ from it and, with --data, the utterances that get another act.
    """
    from dialact.report import rule_text
    from dialact.study.rule_use import find_rules, rules_table

    if (top is not None and top < 1) or not 0 <= examples <= 100:
        raise DialactError("--top must be 1 or more." if 0 <= examples <= 100 else "--examples must be 0 to 100.")
    if against and (act or word):
        raise DialactError("--against compares whole models. Drop --act and --word.")
    if against and output and not data:
        raise DialactError("with --against, -o writes the utterances that changed. Give them with --data.")
    check_output(output, [model, against, *data, *inputs_of(reading)])
    loaded = dialact.load(model)
    corpus = read_data(list(data), reading, loaded) if data else None
    if against:
        found = dialact.diff(dialact.load(against), loaded, corpus)
        print_json(found.to_dict()) if as_json else print(rule_text.diff(found, top or _N_CHANGES))
        if output and found.utterances is not None:
            save(found.utterances, output)
        return

    positions = find_rules(loaded, act, word)[:top]
    use = dialact.rule_use(loaded, corpus, examples) if corpus else None
    listing, warnings, is_filtered = rule_text.Listing(loaded, use), use.warnings if use else (), act or word or top
    if is_filtered:
        note(f"{len(positions):,} of {len(loaded.rules):,} rules.")
    if output or as_json:
        notes(warnings)
    if output:
        save((use.table() if use else rules_table(loaded))[positions], output)
    if as_json:
        print_json({"n_rules": len(loaded.rules), "rules": list(map(listing.record, positions)), "warnings": warnings})
    elif not output:
        sys.stdout.writelines(f"% Warning: {warning}\n" for warning in warnings)
        sys.stdout.writelines(f"{line}\n" for line in (listing.some(positions) if is_filtered else listing.whole()))
