"""Time and peak memory of every command and Python verb, on inputs of many shapes. web.py has every HTTP route."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from harness import DIALACT, parser, run, table, timed
from reading import clock
from web import Client, server

import dialact
from dialact.formats import write_table
from dialact.web.serve.messages import MAX_EXPLAINED

USUAL, FEATURE_SIZES = 10_000, (1000, 20_000)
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


@dataclass
class Job:
    """One piece of work by each route that offers it. It is measured against the last job that `is_plain`."""

    name: str
    command: list[object]
    call: Callable[[], object]
    request: tuple[Path, str] | None = None
    """A model to serve, and the route."""
    is_plain: bool = False


def feature_jobs(corpora: Path, scratch: Path, n_rows: int, has_encoder: bool) -> Iterator[Job]:
    """On MRDA, whose two layers of acts serve as several codes. A job may use the models of earlier ones."""

    def training(name: str, data: Path, **options: Any) -> Job:
        flags = [part for key, value in options.items() for part in (f"--{key.replace('_', '-')}", value)]
        command = ["train", data, *(part for part in flags if part is not True), "-o", scratch / name, "--force"]
        return Job(f"`train`, {name}", command, lambda: dialact.train(data, **options), is_plain=name == "plain")

    def tagging(name: str, model: str, data: Path, route: str | None = None, **options: str) -> Job:
        flags, loaded = [f"--{key}={value}" for key, value in options.items()], dialact.load(scratch / model)
        command = ["tag", data, "-m", scratch / model, *flags, "-o", scratch / "tagged.csv", "--force"]
        request = (scratch / model, route) if route else None
        return Job(f"`tag`, {name}", command, lambda: loaded.tag(data, **options), request, name == "plain")

    rows = pl.read_csv(corpora / "mrda" / "train.csv", infer_schema=False).head(n_rows)
    coded, number = rows["dialogue", "speaker", "text", "act"], pl.int_range(pl.len())
    plain, few = write(coded, scratch / "plain.csv"), write(coded.head(300), scratch / "few.csv")
    uncoded = write(coded.slice(300).drop("act").with_columns(pl.col("dialogue") + "+"), scratch / "uncoded.csv")
    both = coded.with_columns(act=rows["act"] + "; general " + rows["act_general"])
    book = coded.group_by(code="act", maintain_order=True).agg(examples=pl.col("text").first())
    yield training("plain", plain)
    yield training("several codes", write(both, scratch / "both.csv"))
    yield training("boundaries", plain, learn_boundaries=True)
    yield training("500 weights", plain, max_weights=500)
    yield training("300 coded lines and the rest uncoded", few, unlabelled=uncoded)
    yield training("a codebook alone", uncoded, codebook=write(book, scratch / "codebook.csv"))
    if has_encoder:
        yield training("300 coded lines and a teacher", few, unlabelled=uncoded, teacher="small")
        yield training("an encoder", plain, encoder="small")

    turns = coded.group_by("dialogue", turn=pl.col("speaker").rle_id(), maintain_order=True)
    turns = turns.agg(pl.col("speaker").first(), pl.col("text").str.join(" ")).drop("turn")
    for name in ("plain", "several codes", "500 weights", *["an encoder"] * has_encoder):
        yield tagging(name, name, plain, "/tag")
    yield tagging("whole turns cut into units", "boundaries", write(turns, scratch / "turns.csv"), split="acts")
    spoken = coded["speaker", "text"].rows()
    cues = (f"{clock(i)} --> {clock(i + 1)}\n<v {who}>{text}\n" for i, (who, text) in enumerate(spoken))
    (scratch / "talk.vtt").write_text("\n".join(["WEBVTT\n", *cues]))
    (scratch / "talk.txt").write_text("".join(f"{who}: {text}\n" for who, text in spoken))
    write_table(coded, scratch / "talk.xlsx")
    run([*DIALACT, "tag", plain, "-o", scratch / "talk.qdpx"])
    for suffix in (".vtt", ".txt", ".xlsx", ".qdpx"):
        yield tagging(f"from {suffix}", "plain", scratch / f"talk{suffix}")
    for name in ("plain", "several codes"):
        model, command = dialact.load(scratch / name), ["explain", plain, "-m", scratch / name]
        yield Job(f"`explain`, {name}", command, partial(model.explain, plain), (scratch / name, "/explain"))

    model, by_model = dialact.load(scratch / "plain"), ["-m", scratch / "plain"]
    calls = coded.with_columns(dialogue=number // 50, group=number // 50 % 2)
    study = write(calls.with_columns(act=pl.when(number // 100 % 4 == 0).then("act")), scratch / "study.csv")
    lines = write(coded.with_columns(dialogue=number), scratch / "lines.csv")
    yield Job("`counts`", ["counts", plain], partial(dialact.counts, plain), is_plain=True)
    yield Job("`counts`, one-line dialogues", ["counts", lines], partial(dialact.counts, lines))
    yield Job(
        "`counts`, corrected rates and a contrast",
        ["counts", study, *by_model, "--contrast", "group"],
        partial(dialact.counts, study, model=model, contrast="group"),
    )


def over_http(model: Path, route: str, spoken: pl.DataFrame) -> float:
    body = json.dumps({"utterances": spoken.to_dicts()}).encode()
    with server(model, "serve") as (_, port):
        return timed(partial(Client(port).send, "POST", route, body), 3)[0]


def features(corpora: Path, scratch: Path, has_encoder: bool = False) -> None:
    """The encoder's vectors are kept within a process, so only its command's time includes making them."""

    def rows(n_rows: int) -> Iterator[list[object]]:
        (folder := scratch / str(n_rows)).mkdir()
        for job in feature_jobs(corpora, folder, n_rows, has_encoder):
            seconds, megabytes = run([*DIALACT, *job.command])
            times = {"command": seconds, "Python": timed(job.call, 2 if job.is_plain or seconds < 2 else 1)[0]}
            if job.request and (n_rows <= MAX_EXPLAINED or job.request[1] != "/explain"):
                times["HTTP"] = over_http(*job.request, spoken.head(n_rows))
            if job.is_plain:
                plain, plain_times = job.name, times
            ratios = {route: times[route] / plain_times[route] for route in times}
            worst = max(ratios, key=ratios.__getitem__)
            gaps[job.name] = max(gaps.get(job.name, (0,)), (ratios[worst], worst, f"{n_rows:,}", plain))
            cells = (f"{times[route]:.3f} ({ratios[route]:.1f})" if route in times else "" for route in routes)
            yield [job.name, *cells, f"{megabytes:.0f}"]

    spoken = pl.read_csv(corpora / "mrda" / "train.csv", infer_schema=False)["speaker", "text"]
    routes, gaps = ("command", "Python", "HTTP"), dict[str, tuple]()
    for n_rows in FEATURE_SIZES:
        title = f"Features on {n_rows:,} utterances: seconds (times the plain work's)"
        table(title, ["Work", *routes, "Command's MB"], rows(n_rows))
    worst = ([name, *gaps[name]] for name in sorted(gaps, key=gaps.__getitem__, reverse=True)[:8])
    table("The widest gaps", ["Work", "Times", "Route", "Utterances", "Against"], worst)


def targets(corpora: Path, scratch: Path) -> None:
    def row(name: str, command: list[object], other: str = "", against: list[object] | None = None) -> list[object]:
        seconds, plain = run([*DIALACT, *command], 2)[0], against and run([*DIALACT, *against], 2)[0]
        return [name, f"{seconds:.2f}", other, f"{plain:.2f}" if plain else "", seconds / plain if plain else ""]

    def rows() -> Iterator[list[object]]:
        for method in METHODS[:2]:
            run([*DIALACT, "train", usual, "--method", method, "-o", scratch / method])
            for name, path in (("10,000", usual), ("100,000", large)):
                given = [path, "-m", scratch / method]
                yield row(f"`explain`, {method}, {name}", ["explain", *given], "`tag`", ["tag", *given])
            spoken = talk(corpora, MAX_EXPLAINED)["speaker", "text"]
            own, plain = (over_http(scratch / method, route, spoken) for route in ("/explain", "/tag"))
            yield [f"`POST /explain`, {method}, {len(spoken):,}", f"{own:.3f}", "`/tag`", f"{plain:.3f}", own / plain]
        yield row("`compare`, 10,000", ["compare", usual], "`--jobs 1`", ["compare", usual, "--jobs", 1])
        for verb, *more in (["counts"], ["report", "-m", scratch / "weighted", "-o", scratch / "r.html", "--force"]):
            name = f"`{verb}`, 200,000 one-line dialogues"
            yield row(name, [verb, lines, *more], "ordinary dialogues", [verb, ordinary, *more])

    usual, large, ordinary = (write(talk(corpora, n), scratch / f"{n}.csv") for n in (USUAL, 10 * USUAL, 20 * USUAL))
    lines = write(talk(corpora, 20 * USUAL).with_columns(dialogue=pl.int_range(pl.len())), scratch / "lines.csv")
    table("Whole commands against their yardsticks", ["Work", "Seconds", "Against", "Seconds", "Times"], rows())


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
    parts = {part.__name__: part for part in (start_up, verbs, commands, features, targets, jobs, scale)}
    options = parser(__doc__)
    options.add_argument("--only", choices=parts, action="append")
    options.add_argument("--encoder", action="store_true", help="also time the small encoder, which is downloaded")
    given = options.parse_args()
    parts["features"] = partial(features, has_encoder=given.encoder)
    for chosen in given.only or parts:
        with tempfile.TemporaryDirectory() as folder_name:
            parts[chosen](given.corpora, Path(folder_name))
