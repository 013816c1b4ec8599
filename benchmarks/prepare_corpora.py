"""Build the benchmark corpora from your own copy of their public sources.

    python benchmarks/prepare_corpora.py SOURCES OUT [NAME...]

SOURCES holds clones of these GitHub repositories, each in a folder of the repository's name:

    maptask, maptask-1999   NathanDuran/Maptask-Corpus          7478ba4
    swda                    NathanDuran/Switchboard-Corpus      2aec5da
    mrda                    NathanDuran/MRDA-Corpus             58006b3
    ami                     ColingPaper2018/DialogueAct-Tagger  4307e98
    annomi                  uccollab/AnnoMI                     4293664
    daily-de                liuzeming01/XDailyDialog            6e7ecf5

OUT gets NAME/train.csv, dev.csv and test.csv. Each corpus has its own terms, and most forbid commercial use.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import polars as pl

import dialact

Splits = dict[str, pl.DataFrame]
COLUMNS = ["dialogue", "speaker", "text", "act"]
DIALOGUE = pl.col("dialogue")


def read(paths: Path | list[Path], *more: str, **extra: str) -> pl.DataFrame:
    """The usual columns, `more` of the corpus's own, and the `extra` ones of the source under new names."""
    corpus = dialact.read(paths, exact_labels=True)
    return corpus.table[[*COLUMNS, *more]].with_columns(**{new: corpus.columns[old] for new, old in extra.items()})


def listed_splits(folder: Path, **extra: str) -> Splits:
    """The lists decide, because Map Task's folders hold stale files."""
    splits = {}
    for split, own in (("train", "train"), ("dev", "val"), ("test", "test")):
        names = sorted((folder / "metadata" / f"{own}_split.txt").read_text().split())
        splits[split] = read([folder / own / f"{name}.txt" for name in names], **extra)
    return splits


def by_rule(table: pl.DataFrame, dev: pl.Expr, test: pl.Expr) -> Splits:
    return {"train": table.filter(~dev & ~test), "dev": table.filter(dev), "test": table.filter(test)}


def maptask(sources: Path) -> Splits:
    return listed_splits(sources / "Maptask-Corpus/maptask_data")


def maptask_1999(sources: Path) -> Splits:
    """The closest match to Lager and Zinovjeva's 35 and 5 dialogues."""
    table = pl.concat(maptask(sources).values()).filter(DIALOGUE.str.contains("^q[1-5]nc"))
    table = table.sort("dialogue", maintain_order=True)
    return {"train": table.filter(DIALOGUE < "q5nc4"), "test": table.filter(DIALOGUE >= "q5nc4")}


def swda(sources: Path) -> Splits:
    return listed_splits(sources / "Switchboard-Corpus/swda_data")


def mrda(sources: Path) -> Splits:
    return listed_splits(sources / "MRDA-Corpus/mrda_data", act_general="column_4", act_full="column_5")


def ami(sources: Path) -> Splits:
    table = read(sources / "DialogueAct-Tagger/data/AMI/corpus", "start", "end")
    table = table.filter(pl.col("act").is_not_null(), pl.col("text").str.contains(r"^[^\[]*(\w|\.\.\.)"))
    series = DIALOGUE.str.head(6)
    return by_rule(table, series.is_in(["ES2011", "IS1008", "TS3004"]), series.is_in(["ES2004", "IS1009", "TS3003"]))


def annomi(sources: Path) -> Splits:
    table = read(sources / "AnnoMI/AnnoMI-simple.csv", quality="mi_quality")
    return by_rule(table, DIALOGUE.str.ends_with("5"), DIALOGUE.str.contains("[38]$"))


def daily_de(sources: Path) -> Splits:
    """The release's dev part is the training set, and every fifth dialogue of its test part is dev."""
    number = DIALOGUE.cast(pl.Int32) - 1
    train, rest = (
        read(sources / f"XDailyDialog/data/de_{part}_human.txt")
        .drop_nulls("act")
        .with_columns(is_fifth=number % 5 == 0, dialogue=pl.lit(part) + number.cast(pl.String))
        for part in ("dev", "test")
    )
    splits = {"train": train, "dev": rest.filter("is_fifth"), "test": rest.filter(~pl.col("is_fifth"))}
    return {name: table[COLUMNS] for name, table in splits.items()}


CORPORA: dict[str, Callable[[Path], Splits]] = {
    build.__name__.replace("_", "-"): build for build in (maptask, maptask_1999, swda, mrda, ami, annomi, daily_de)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(CORPORA)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(CORPORA):
        parser.error(f"unknown corpus: {', '.join(sorted(unknown))}")
    for name in arguments.names or CORPORA:
        try:
            splits = CORPORA[name](arguments.sources)
        except (dialact.DialactError, OSError) as error:
            parser.exit(2, f"{name}: {error}\n")
        (arguments.out / name).mkdir(parents=True, exist_ok=True)
        for split, table in splits.items():
            # Plain CSV with no escapes, because the peers read these files too.
            table.write_csv(arguments.out / name / f"{split}.csv")
        print(name, ", ".join(f"{split} {table.height:,}" for split, table in splits.items()))


if __name__ == "__main__":
    main()
