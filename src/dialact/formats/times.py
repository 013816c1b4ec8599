"""Times as people write them, in seconds."""

import polars as pl

from dialact.formats import names

_CLOCK = r"^(?:1899-12-3[01] |1900-01-00 )?\[?(?:(\d+):)?(\d+):(\d+(?:\.\d+)?)\]?$"
_DATE = r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d+)?)"


def seconds(cells: pl.Series) -> pl.Series:
    """Numbers, h:mm:ss, mm:ss or ISO dates as seconds, and null for anything else."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        text = pl.first().str.normalize("NFKC").str.strip_chars().str.replace(",", ".", literal=True)
        clock = text.str.extract_groups(_CLOCK).struct
        hours, minutes, rest = (clock[i].cast(pl.Float64, strict=False) for i in range(3))
        date = text.str.extract(_DATE, 0).str.replace("T", " ").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
        forms = text.cast(pl.Float64, strict=False), hours.fill_null(0) * 3600 + minutes * 60 + rest
        distinct = cells.drop_nulls().unique()
        values = distinct.to_frame().select(pl.coalesce(*forms, date.dt.epoch("ms") / 1000)).to_series()
        numbers = cells.replace_strict(distinct, values, return_dtype=pl.Float64)
    if not (finite := numbers.is_finite()).all():
        numbers = numbers.set(~finite.fill_null(True), None)
    return numbers / 1000 if names.words(cells.name)[-1:] == ("ms",) else numbers
