"""`dialact tag`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from dialact.cli.destination import check_output, inputs_of, keep_from_inputs
from dialact.cli.parameters import DEFAULT_PARALLEL, DEFAULT_READING, Force, Inputs, Reading
from dialact.cli.screen import print_table
from dialact.cli.shared import note, notes, refuse_unused
from dialact.options.parallel import ParallelOptions
from dialact.options.tagging import TagOptions

if TYPE_CHECKING:
    import polars as pl

    from dialact.batch.folder_job import FolderJob
    from dialact.corpus import Corpus

_MOST_SHOWN = 2_000
_DEFAULT_TAGGING = TagOptions()


def _show(corpus: "Corpus", added: "pl.DataFrame") -> None:
    from dialact.formats.added import as_joined

    columns = ["dialogue"] * (corpus.n_dialogues > 1) + ["speaker", "text"] + ["act"] * bool(corpus.n_labelled)
    print_table(corpus.table[columns].hstack(as_joined(added)[0]).head(_MOST_SHOWN))
    if len(corpus) > _MOST_SHOWN:
        note(f"These are the first {_MOST_SHOWN:,} of {len(corpus):,} utterances. -o FILE writes them all.")


def _run_job(job: "FolderJob", files: dict[Path, str], parallel: ParallelOptions) -> None:
    from dialact.formats.reading import damage_error
    from dialact.formats.source import counted, located
    from dialact.parallel import run

    with job.tasks(files) as tasks:
        outcomes = list(run(job, tasks, **asdict(parallel), holds_gil=True))
    faults = [outcome.fault for outcome in outcomes if outcome.fault]
    n_kept = sum(outcome.was_done for outcome in outcomes)
    n_tagged = len(outcomes) - n_kept - len(faults)
    notes(located(((text, outcome.name) for outcome in outcomes for text in outcome.notes), max(n_tagged, 2)))
    kept = f" {n_kept:,} more {'was' if n_kept == 1 else 'were'} up to date." if n_kept else ""
    note(f"Tagged {counted(n_tagged, 'file')} into {job.folder}.{kept}")
    if faults and (not job.options.skip_damaged or len(faults) == len(outcomes)):
        raise damage_error(faults)
    notes(f"Skipped {fault}" for fault in faults)


def tag(
    inputs: Inputs,
    /,
    *,
    model: Annotated[tuple[Path, ...], Parameter(name=["--model", "-m"])] = (),
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    force: Force = False,
    tagging: Annotated[TagOptions, Parameter(name="*", group="Tagging")] = _DEFAULT_TAGGING,
    reading: Reading = DEFAULT_READING,
    parallel: Annotated[ParallelOptions, Parameter(name="*", group="Many files")] = DEFAULT_PARALLEL,
) -> None:
    """Add a predicted act and its confidence to each utterance.

    Parameters
    ----------
    model
        Model file. Repeat it to add each model's columns under its own name. Default: the built-in model.
    output
        With the input's extension, your own file with the codes added. With .csv, .tsv, .xlsx, .parquet, .json or
        .jsonl, one table. With .qdpx, a REFI-QDA project. With none, a folder with a file for each input. Default:
        standard output.
    """
    from xxhash import xxh3_128_hexdigest

    from dialact import formats
    from dialact.batch import folder_job, stream
    from dialact.batch.tagging import Taggers, named_models
    from dialact.formats.added import column_of_acts
    from dialact.formats.inputs import check_options_apply, find_inputs
    from dialact.formats.output import writing
    from dialact.formats.reading import read_files

    files, passed = find_inputs(inputs, reading, output)
    check_options_apply(files, reading)
    tagger = Taggers(named_models(model), tagging, reading)
    roles, mark = tagger.roles, column_of_acts(next(iter(tagger.models)))
    check_output(output, [*inputs, *files, *model, *inputs_of(reading)], force, mark.encode(), may_be_folder=True)
    folder = output.absolute() if output and writing.is_folder(output) else None
    if parallel.scheduler and (not folder or reading.merge_by_time):
        refuse_unused(["scheduler"], "spreads files that are tagged one by one into a folder. Drop it.")
    notes(passed)
    is_table_for_screen = output is None and sys.stdout.isatty()
    path, name = next(iter(files.items()))

    if folder:
        model_hash = xxh3_128_hexdigest("".join(own.to_text() for own in tagger.models.values()).encode())
        settings = f"{tagging} {list(tagger.models)}"
        job = folder_job.FolderJob(folder, reading, roles, tagger, model_hash, settings, force, tagger.in_units, mark)
        if reading.merge_by_time:
            notes(job.tag_together(files))
            note(f"Wrote {output}.")
        else:
            _run_job(job, files, parallel)
    elif output and len(files) == 1:
        notes(folder_job.tag_file(path, name, output, reading, roles, tagger, force, cutter=tagger.in_units))
    elif len(files) == 1 and not is_table_for_screen and (large := stream.open_stream(path, None, reading, roles)):
        notes(large.write(tagger, sys.stdout.buffer, None))
    else:
        corpus = tagger.in_units(read_files(files, reading, roles))
        notes(corpus.notes)
        added, notices = tagger(corpus)
        notes(notices)
        if output:
            formats.write(corpus, added, output, force=force)
        elif is_table_for_screen:
            _show(corpus, added)
        else:
            sys.stdout.buffer.write(formats.csv_text(formats.with_codes(corpus, added)).encode())
    if output and not folder:
        keep_from_inputs(output, inputs)
        note(f"Wrote {output}.")
