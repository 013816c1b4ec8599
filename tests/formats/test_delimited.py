import csv
import io
import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialact import DialactError
from dialact.formats import csv_text, read, write
from dialact.formats.formulas import escape, unescape

CLEAN = 'dialogue,speaker,text,act\n007,Zoé,"Très bien, déjà prêt à côté",ask\n007,Bo,Non merci,None\n8,Bo,Voilà,na\n'
ROWS = [
    ("007", "Zoé", "Très bien, déjà prêt à côté", "ask"),
    ("007", "Bo", "Non merci", "None"),
    ("8", "Bo", "Voilà", "na"),
]


def with_separator(separator, **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **options).writerows(csv.reader(CLEAN.splitlines()))
    return out.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN + "dialogue,speaker,text,act\n",
        CLEAN.replace("\n", ",\r\n"),
        CLEAN.replace("\n8", "\n\n  \n,,,\n8"),
        CLEAN.replace("dialogue,speaker,text,act", "Dialogue ,SPEAKER ,Text ,Act "),
        CLEAN.replace("Zoé", "Zoe\u0301").replace("007,Bo", " 007 , Bo "),
        "Transcript of lesson 3\n\nExported,2020\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        with_separator(";"),
        "sep=;\n" + with_separator(";"),
        with_separator("\t"),
        with_separator(",", quoting=csv.QUOTE_ALL).replace('","', '", "'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one_and_comes_back(save, rows, codes, content):
    path = save("talk.csv", content)
    corpus = read(path)
    assert rows(corpus, "dialogue", "speaker", "text", "act") == ROWS
    write(corpus, codes(corpus), path.with_name("out.csv"))
    again = read(path.with_name("out.csv"))
    assert rows(again) == rows(corpus)
    assert again.columns["predicted_act"].to_list() == ["p_Très", "p_Non", "p_Voilà"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('A,"hello,x\nB,fine,y\n', "line 2: a quote"),
        ('A,"hello,x\nB,fine,y\nA,bye",z\n', "line 2: a quote"),
        ('A,ok,x\nB,"so" and "so",y\n', "line 3: a quote"),
        ("A,ok,x\nB,well, no,y\n", "line 3: has more cells"),
        ("A," + "x" * 1_000_001 + ",y\n", "line 2: an utterance is longer"),
        ("", "has no utterances"),
    ],
    ids=range(6),
)
def test_damage_is_named_with_its_line(save, body, message):
    with pytest.raises(DialactError, match=message):
        read(save("talk.csv", "speaker,text,act\n" + body))


def test_quotes_that_have_one_reading_are_text(save):
    assert read(save("a.csv", 'speaker,text\nA,a 5" nail\nB,"two\nlines, really"\n')).table["text"].to_list() == [
        'a 5" nail',
        "two\nlines, really",
    ]
    assert read(save("a.tsv", 'speaker\ttext\nA\t"Go," he said\nB\t"no\n')).table["text"].to_list() == [
        '"Go," he said',
        '"no',
    ]


def test_the_file_comes_back_with_its_title_separator_and_empty_rows(save, codes):
    path = save("a.csv", "Lesson 3;;\r\n;speaker;text\r\n1;A;hi there\r\n;;\r\n2;B;\r\n3;B;bye\r\n")
    write(corpus := read(path), codes(corpus), out := path.with_name("out.csv"))
    assert out.read_bytes().decode().split("\r\n") == [
        "Lesson 3;;",
        ";speaker;text;predicted_act;confidence",
        "1;A;hi there;p_hi;0.75",
        ";;;;",
        "2;B;;;",
        "3;B;bye;p_bye;0.75",
        "",
    ]
    assert any("1 row with no text; the first is row 5" in note for note in corpus.notes)


@pytest.mark.parametrize(
    "cell", ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3", "-A1", " =1", "\t=1", "-f(x)", "'=1"]
)
def test_a_formula_is_escaped_and_read_back(save, cell):
    text = csv_text(pl.DataFrame({"text": ["hi"], cell: [cell]}))
    assert [row[1] for row in csv.reader(io.StringIO(text))] == ["'" + cell] * 2
    assert read(save("a.csv", text)).columns.row(0) == ("hi", cell)


@pytest.mark.parametrize("cell", ["-and then", "- well, no.", "-3.5", "+12", "'cause", "a=b"])
def test_numbers_and_prose_are_left_alone(cell):
    assert escape(pl.DataFrame({"text": [cell]})).item() == cell


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("'=+-@ \ta1(", max_size=5), min_size=1, max_size=30))
def test_unescaping_undoes_escaping(cells):
    assert unescape(escape(pl.DataFrame({"text": cells})))["text"].to_list() == cells


def test_clean_csv_loads_no_other_library(save):
    code = "import sys, dialact; dialact.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, save("a.csv", CLEAN)], text=True).split()
    assert not {"chardet", "fastexcel", "openpyxl", "lxml", "docx", "rustling", "pandas"}.intersection(loaded)
