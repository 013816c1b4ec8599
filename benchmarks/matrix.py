"""Time and peak memory of every command and Python verb, on inputs of many shapes. HTTP routes are in web.py."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import DIALACT, parser, run, table, timed

import dialact
from dialact.formats import write_table

USUAL = 10_000
METHODS = ("weighted", "list", "committee")


def talk(corpora: Path, n_rows: int) -> pl.DataFrame:
    """SwDA, repeated under new names if it is too short."""
    rows = pl.read_csv(corpora / "swda" / "train.csv", infer_schema=False)
    copies = (rows.with_columns(pl.col("dialogue") + f"-{i}") for i in range(n_rows // rows.height + 1))
    return pl.concat(copies).head(n_rows)


def in_chinese(rows: pl.DataFrame) -> pl.DataFrame:
    """Each word becomes two Han characters, and the spaces go."""
    words = rows["text"].str.extract_all(r"\w+").explode().drop_nulls().unique().sort()
    codes = np.random.default_rng(0).zipf(1.2, (len(words), 2)) % 3000 + 0x4E00
    spelling = dict(zip(words, ("".join(map(chr, pair)) for pair in codes.tolist())))
    return rows.with_columns(
        pl.col("text").str.extract_all(r"\w+|[^\w\s]").list.eval(pl.element().replace(spelling)).list.join("")
    )


def shapes(corpora: Path) -> dict[str, pl.DataFrame]:
    usual, large, number = talk(corpora, USUAL), talk(corpora, 10 * USUAL), pl.int_range(pl.len())
    turns = large.group_by(turn=number // 10, maintain_order=True).agg(
        pl.col("dialogue", "speaker", "act").first(), pl.col("text").str.join(" ")
    )
    return {
        "One dialogue": usual.filter(pl.col("dialogue") == usual["dialogue"][0]),
        "10,000": usual,
        "100,000": large,
        "10,000 long turns": turns.drop("turn"),
        "10,000 with 50 acts": usual.with_columns(
            act=(pl.struct("act", pl.col("text").str.len_chars() % 7).hash() % 50).cast(pl.String)
        ),
        "10,000 in Chinese": in_chinese(usual),
        "One dialogue of 100,000": large.with_columns(dialogue=pl.lit("one")),
        "50,000 of two lines": large.with_columns(dialogue=number // 2),
    }


def write(rows: pl.DataFrame, path: Path) -> Path:
    rows.write_csv(path)
    return path


def commands(corpora: Path, scratch: Path) -> None:
    def cell(*arguments: object) -> str:
        return "{:.1f} / {:.0f}".format(*run([*DIALACT, *arguments]))

    def by_shape() -> Iterator[list[str]]:
        for name, path in files.items():
            row = [name, cell("inspect", path)]
            for method in METHODS:
                model = scratch / f"{path.stem}.{method}"
                row += [cell("train", path, "--method", method, "-o", model), cell("tag", path, "-m", model)]
            yield row

    def by_command() -> Iterator[list[str]]:
        for command in ("evaluate", "explain", "report", "update", "crossval"):
            for method in METHODS[:2]:
                cells = []
                for path in sized:
                    model = (
                        ["--method", method] if command == "crossval" else ["-m", scratch / f"{sized[1].stem}.{method}"]
                    )
                    cells.append(
                        cell(command, path, *model, *(["-o", scratch / "report.html"] * (command == "report")))
                    )
                yield [f"`{command}`, {method}", *cells]
        for method in METHODS[:2]:
            yield [f"`rules`, {method}", *(cell("rules", scratch / f"{path.stem}.{method}") for path in sized)]
        for command in ("cues", "classes", "counts"):
            yield [f"`{command}`", *(cell(command, path) for path in sized)]
        for command in ("compare", "curve"):
            yield [f"`{command}`", "", cell(command, sized[1]), ""]

    files = {name: write(rows, scratch / f"{i}.csv") for i, (name, rows) in enumerate(shapes(corpora).items())}
    sized = list(files.values())[:3]
    header = ["Utterances", "`inspect`", *(f"`{verb}` {method}" for method in METHODS for verb in ("train", "tag"))]
    table("Whole commands by input: seconds / MB", header, by_shape())
    table("Other commands: seconds / MB", ["Command", *list(files)[:3]], by_command())


def verbs(corpora: Path, scratch: Path) -> None:
    def rows() -> Iterator[list[str]]:
        for method in METHODS:
            model = dialact.train(paths[1], method=method)
            works = {
                "train`, 100 rules": lambda path, method=method: dialact.train(path, method=method, max_rules=100),
                "tag`": model.tag,
                "evaluate`": model.evaluate,
                "explain`, one row": lambda path, model=model: model.explain(path, [0]),
            }
            for name, work in {**works, **({"read`": dialact.read} if method == METHODS[-1] else {})}.items():
                seconds = [timed(lambda work=work, path=path: work(path), 3)[0] for path in paths]
                yield [
                    f"`{name}",
                    "" if work is dialact.read else method,
                    *(f"{1000 * s:,.0f}" for s in seconds),
                    seconds[2] / seconds[1],
                ]

    paths = [write(part, scratch / f"{i}.csv") for i, part in enumerate(list(shapes(corpora).values())[:3])]
    table(
        "Python verbs, from a CSV file: milliseconds",
        ["Verb", "Method", "One dialogue", "10,000", "100,000", "Growth"],
        rows(),
    )


def start_up(corpora: Path, scratch: Path) -> None:
    path = write(shapes(corpora)["One dialogue"], scratch / "one.csv")
    floor, own = (
        run(command, 10)[0] for command in ([sys.executable, "-c", "import numpy, polars"], [*DIALACT, "tag", path])
    )
    row = [f"{own:.2f}", f"{floor:.2f}", own / floor]
    table("Start-up", ["`dialact tag` on one transcript, s", "Importing NumPy and polars", "Ratio"], [row])


def jobs(corpora: Path, scratch: Path) -> None:
    def seconds(arguments: list[object], n_jobs: int) -> float:
        shutil.rmtree(scratch / "tagged", ignore_errors=True)
        return run([*DIALACT, *arguments, "--jobs", n_jobs])[0]

    def rows() -> Iterator[list[object]]:
        for name, arguments in {
            "`crossval` on ami, 4 folds": ["crossval", corpora / "ami" / "train.csv", "--folds", "4"],
            "A committee on ami": ["train", corpora / "ami" / "train.csv", "--method", "committee"],
            "A committee on swda": ["train", corpora / "swda" / "train.csv", "--method", "committee"],
            **{f"`tag` on {name}": ["tag", scratch / name, "-o", scratch / "tagged"] for name in folders},
        }.items():
            turns = [[seconds(arguments, n) for n in (1, 2)] for _ in range(3)]
            one, two = np.min(turns, 0).tolist()
            yield [name, one, two, f"{one / two:.2f}"]

    folders = {
        f"{n_files} {suffix} files of {n_rows:,}": (n_files, suffix, n_rows)
        for n_files, suffix, n_rows in ((40, "csv", 50_000), (200, "csv", 50_000), (500, "xlsx", 500))
    }
    for name, (n_files, suffix, n_rows) in folders.items():
        (scratch / name).mkdir()
        for i, part in enumerate(talk(corpora, n_files * n_rows).iter_slices(n_rows)):
            write_table(part, scratch / name / f"{i}.{suffix}")
    table("Two jobs", ["Work", "`--jobs 1`, s", "`--jobs 2`, s", "Times faster"], rows())


def scale(corpora: Path, scratch: Path) -> None:
    def rows() -> Iterator[list[object]]:
        big = talk(corpora, 10_000_000)
        big.write_ndjson(scratch / "big.jsonl")
        for path in (write(big, scratch / "big.csv"), scratch / "big.jsonl"):
            yield [f"`tag`, 10 million, {path.suffix}", *run([*DIALACT, "tag", path, "-o", path.with_stem("tagged")])]
        path = write(big.head(2_000_000), scratch / "big.csv")
        for method in METHODS[:2]:
            limit = ["--max-rules", "2000"] * (method == "list")  # In repeated data every error earns a rule.
            yield [f"`train`, 2 million, {method}", *run([*DIALACT, "train", path, "--method", method, *limit])]

    table("Scale", ["Work", "Seconds", "Peak MB"], rows())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, verbs, commands, jobs, scale)}
    options = parser(__doc__)
    options.add_argument("--only", choices=parts, action="append")
    given = options.parse_args()
    for chosen in given.only or parts:
        with tempfile.TemporaryDirectory() as folder_name:
            parts[chosen](given.corpora, Path(folder_name))
