"""A file reads the same however it was saved, and one in doubt is refused with the option that settles it."""

import gzip
import io
import os

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ufpm.io import HEAD_LINES, LayoutError, as_transactions, list_files, read_transactions

SHOPPING = [{"tea": 1, "jam": 1}, {"oats": 1}, {"jam": 1, "oats": 1, "tea": 1}]
VISITS = [{"flu": 0.5, "ache": 1}, {"ache": 0.25}]
LONG = {"transaction": "who", "item": "what", "probability": "p"}


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_transactions(tmp_path / name, **options))

    return read


@pytest.mark.parametrize(
    "text",
    [
        " tea  jam \n\noats\njam\xa0oats tea tea",
        "tea jam\roats\rjam oats tea\r\x1a",
        'tea , "jam" ,\n,,\noats,,\njam,\toats,tea\n',
        "sep=|\ntea|jam\noats\njam|oats|tea\n",
        "# sales; March, 2024\n% raw\n@CONVERTED_FROM_TEXT\n@ITEM=1=a,b\n\ntea jam\noats\njam oats tea\n",
        "tea,jam,oats\nyes,TRUE,no\n0,false,1\n1,1.0,100%\n",
        "tea,jam,oats\nyes,1,\nNA,,1\n1,1,1\n",
        '"tea","jam","oats"\n"ann",1,1,0\n"bob",0,0,1\n"cy",1,1,1\n',
        "```csv\ntea,jam\noats\njam,oats,tea\n```\n",
        "['tea', 'jam']\n['oats']\n['jam', 'oats', 'tea']\n",
        '[\n  ["tea", "jam"],\n  ["oats"],\n  ["jam", "oats", "tea"]\n]',
        "# Monday\ntea jam\n# Tuesday\noats\njam oats tea\n",
        '"","tea","jam","oats"\n"ann",1,1,0\n"bob",0,0,1\n"cy",1,1,1\n',
        "Sales in March 2024\n\ntea jam oats\n1 1 0\n0 0 1\n1 1 1\n",
        "Sales;;\ntea;jam;oats;\n1;1;0;\n;;;\n0;0;1;\ntea;jam;oats;\n1;1;1;\n",
    ],
)
def test_precise_files(read, text):
    assert read(text) == SHOPPING


@pytest.mark.parametrize(
    "text",
    [
        "flu:.5 ache:1 rash:0\nache:2.5e-1 ache:0.25\n",
        "flu: 0.5 ache : 1\nache( 0.25 )\n",
        "flu (0.5), ache (1)\nache (0.25)\n",
        "flu:0,5 ache:1\nache:0,25\n",
        "flu:0,5;ache:1\nache:0,25\n",
        '"flu:0.5","ache:1"\n"ache:25%"\n',
        "flu\tache\t:0.5\t1\t\nache\t:0.25\t\n",
        "flu ache : 1.5 : 0.5 1\nache : 0.25 : 0.25\n",
        "flu\tache\n0,5\t1\n0\t0,25\n",
        "flu ache\n0,5 1\n0 0,25\n",
        'flu,ache\n"0,5",1\n0,"0,25"\n',
    ],
)
def test_uncertain_files(read, text):
    assert read(text) == VISITS


@pytest.mark.parametrize(
    "text, options",
    [
        ("who,what,p\n8,flu,0.5\n2,ache,0.25\n8,ache,1\n", LONG),
        ('Visits\n\nP; note; What; Who\n0,5;"a\nb" ;flu;8\n1;;ache;8\n0,25;;ache;2\n', LONG),
        ("who,what,p,note\n8,flu,0.5,a; b\n2,ache,0.25,\n8,ache,1\n", LONG),
        ("who what p\n8 flu 0.5\n2 ache 0.25\n8 ache 1\n", {"layout": "long"}),
        ("flu,who,ache\n0.5,8,1\n0,2,0.25\n", {"layout": "matrix", "transaction": "who"}),
    ],
)
def test_tables_with_named_columns(read, text, options):
    assert read(text, **options) == VISITS


@pytest.mark.parametrize(
    "text, options, labels",
    [
        ("10 -2 0\n10\n", {}, [10, -2, 0]),
        ("0 1\n1\n0 1 2\n", {}, [0, 1, 2]),
        ("1\t2 3\n2 3\n", {}, [1, 2, 3]),
        ("7 07 +7\n", {}, ["7", "07", "+7"]),
        ("7 9223372036854775808\n", {}, ["7", "9223372036854775808"]),
        ("#tea @ann\n@NASA\n", {}, ["#tea", "@ann", "@NASA"]),
        ('"# 2 pencil",12" pizza,"a ""b"", c"\n', {}, ["# 2 pencil", '12" pizza', 'a "b", c']),
        ("eggs (12),size:4,NA\n10:30,eggs\xa0(12)\n", {}, ["eggs (12)", "size:4", "NA", "10:30"]),
        ("salt, fine\ttea\ntea\tjam\n", {}, ["salt, fine", "tea", "jam"]),
        ("size:4:0.5,eggs (12)(0.5)\n", {}, ["size:4", "eggs (12)"]),
        (",0,1,2\n0,1,1,0\n1,0,0,1\n", {}, [0, 1, 2]),
        ("f,h\ng,c\ne,c\ng,a\nc,a\n", {}, "fhgcea"),
        ("PAR1,PAR2\nPAR1\n", {}, ["PAR1", "PAR2"]),
        ("1,0\n0,0.5\n", {"layout": "matrix"}, [0, 1]),
        ("age:30 size:4\n", {"layout": "baskets"}, ["age:30", "size:4"]),
        ("cola (0.5),tea,jam\n", {"layout": "baskets"}, ["cola (0.5)", "tea", "jam"]),
        ("cola (0.5)\n", {"layout": "labels", "sep": ","}, ["cola (0.5)"]),
        ("a,b c\n", {"sep": " "}, ["a,b", "c"]),
    ],
)
def test_labels(read, text, options, labels):
    assert set().union(*read(text, **options)) == set(labels)


@pytest.mark.parametrize(
    "text, message",
    [
        ("order_id,product\n1,tea\n1,jam\n", "header.*transaction="),
        ("Bestellung;Artikel\nB1;Tee\nB1;Brot\n", "header.*transaction="),
        ("Sales\nwhat,when\ntea,2024-01-02\njam,2024-01-02\n", "header"),
        ("Item 1,Item 2,Item 3\ntea,jam,\noats,,\n", "header"),
        ("0,1,2\ntea,jam,\noats,,\n", "header"),
        ("colour,size\nred,S\nred,L\nblue,S\nblue,L\n", "header"),
        ("tea,jam\n3,0\n2,5\n", "header"),
        ("tea,jam,note\nyes,no,late\nno,no,paid\n", "header"),
        ("sales\n1 2\n2 3\n", "header"),
        ("March sales\n\ntea,jam\noats\n", "title"),
        ("7,tea\n7,jam\n9,tea\n", "ids"),
        ("T1 tea jam\nT2 oats\nT3 tea\n", "ids"),
        ("1,30,31\n2,30\n3,32\n4,31\n5,30\n", "ids"),
        ("ann,flu,0.5\nbob,flu,0.25\n", "amounts"),
        ("1,0,1\n0,0,1\n", "no header.*layout='matrix'"),
        ("1 2:30:10 20\n2 3:9:4 5\n", "utility.*item_sep=' '"),
        ("1.L 2.H:0.8 0.4\n1.M 3.L:0.2 1\n", "fuzzy"),
        ("tea,jam\n1,0\n,1\n", "line 3.*missing='skip'"),
        ("tea,jam\n# later\noats\n", "line 2.*comment"),
        ("1 -1 2 3 -1 -2\n1 -1 4 -1 -2\n", "sequences"),
        ("tea:3 jam:2\n", "not probabilities"),
        ("tea,NA,NA\njam,oats,tea\n", "repeat 'NA'.*missing='skip'"),
        ('"tea,jam"\n"jam,oats"\n', "whole basket.*item_sep=','"),
        ('[["tea", "jam"],\n["oats"\n', "line 3.*JSON"),
        ("tea|jam\noats|tea\n", r"sep='\|'"),
        ("a,b\na,c\nb,c\na;b\n", "sep=','"),
        ("# nothing\n\n", "no transactions"),
        ("", "no transactions"),
        ("id,tea\n1,1\n2,0\n", "column 'id' holds '2'"),
        ("tea,jam\nkg,kg\n1,0\n1,1\n1,0\n", "line 2.*'kg'"),
        ("tea,jam\n1,0\n1\n", "line 3.*expected 2 cells"),
        ("tea,,jam\n1,1,0\n", "column 1 has no name"),
        ("order,goods\n", "header with nothing below"),
    ],
)
def test_files_in_doubt(read, text, message):
    with pytest.raises(ValueError, match=rf"(?s)data\.csv.*{message}"):
        read(text)


def test_a_first_line_unlike_all_others_is_a_title(read):
    body = "tea,jam\noats\njam,oats,tea\n" * 70
    with pytest.raises(ValueError, match=r"'Groceries'.*title"):
        read("Groceries\n" + body)
    assert read("# Groceries\n" + body) == SHOPPING * 70
    assert read("Figs\n" + body, layout="baskets") == [{"Figs": 1}, *SHOPPING * 70]
    assert read("Figs,tea\n" + body) == [{"Figs": 1, "tea": 1}, *SHOPPING * 70]


@pytest.mark.parametrize("line", ["{0:x}e{0},{1}", "C{2},{1}", "{1},T{0}"])
def test_a_column_of_codes_is_not_mined(read, line):
    baskets = ["tea,jam", "oats", "jam,oats,tea"] * 100
    text = "\n".join(line.format(i, basket, i % 250) for i, basket in enumerate(baskets))
    with pytest.raises(LayoutError, match=r"column.*ids") as caught:
        read(text)
    assert SHOPPING * 100 in [read(text, **options) for options in caught.value.options]


def test_labels_with_numbers_are_not_codes(read):
    ages = [f"age={20 + i % 60}" for i in range(300)]
    assert read("".join(f"{age},tea\n" for age in ages)) == [{age: 1, "tea": 1} for age in ages]
    assert read("".join(f"1,{i}\n" for i in range(2, 300))) == [{1: 1, i: 1} for i in range(2, 300)]


@pytest.mark.parametrize(
    "row, message",
    [
        ("8,flu,0.75", "line 3.*two probabilities"),
        ("8,rash,high", "line 3, '8,rash,high'.*'high'"),
        (",rash,1", "line 3.*'who' is missing"),
        ("8,rash,0,5", "line 3.*expected 3 cells"),
        ('8,"rash,1\n9,flu,1', "line 3.*never closed"),
    ],
)
def test_bad_purchases(read, row, message):
    with pytest.raises(ValueError, match=message):
        read(f"who,what,p\n8,flu,0.5\n{row}\n", **LONG)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"layout": "wide"}, "layout is 'wide'"),
        ({"sep": ", "}, "sep is ', '"),
        ({"encoding": "klingon"}, "encoding='klingon'"),
        ({"layout": "matrix", "item": "b"}, 'layout="long"'),
        ({"transaction": "a", "item": "c"}, r"item='c'.*\['a', 'b'\]"),
        ({"probability": "b"}, "goes with item="),
        ({"transaction": "a", "item": 0}, "named twice"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(ValueError, match=message):
        read("a,b\n1,2\n", **options)


def test_encodings(read):
    for encoding in ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"]:
        assert read("thé,茶\r\n茶".encode(encoding)) == [{"thé": 1, "茶": 1}, {"茶": 1}]
    assert read("thé\n".encode("cp1252"), encoding="cp1252") == [{"thé": 1}]
    with pytest.raises(ValueError, match=r"(?s)data\.csv.*encoding="):
        read("thé\n".encode("cp1252"))


@pytest.mark.parametrize("suffix", ["gz", "bz2", "zst", "lz4"])
def test_compressed_files_are_read_whole_or_not_at_all(read, tmp_path, suffix):
    path = tmp_path / f"whole.dat.{suffix}"
    with pa.output_stream(path) as stream:
        stream.write("".join(f"{i} {i + 1}\n" for i in range(2 * HEAD_LINES)).encode())
    assert len(as_transactions(path)) == 2 * HEAD_LINES
    with pytest.raises(ValueError, match=r"half\.dat.*cut off"):
        read(path.read_bytes()[: path.stat().st_size // 2], f"half.dat.{suffix}")


def test_folders_and_globs(tmp_path):
    parts = {"p0": b"", "p1": b"# one\noats\n", "p2.gz": gzip.compress(b"# two\nblack tea,jam"), "p3": b"7\n"}
    for name, content in (parts | {"_SUCCESS": b"ok", ".p1.crc": b"\xff"}).items():
        (tmp_path / name).write_bytes(content)
    assert list_files(tmp_path) == list_files(tmp_path / "*") == [str(tmp_path / name) for name in parts]
    assert list(read_transactions(tmp_path)) == [{"oats": 1}, {"black tea": 1, "jam": 1}, {"7": 1}]
    with pytest.raises(FileNotFoundError, match="matches"):
        read_transactions(tmp_path / "*.csv")


def test_every_part_of_a_table_has_its_own_header(tmp_path):
    parts = {"m1": "flu,ache\n0.5,1\n", "m2": "flu,ache\n0,0.25\n"}
    parts |= {"l1": "who,what,p\n8,flu,0.5\n2,ache,0.25\n", "l2": "p,who,what\n1,8,ache\n"}
    for name, text in parts.items():
        (tmp_path / name).write_text(text)
    assert list(read_transactions(tmp_path / "m*")) == VISITS
    assert list(read_transactions(tmp_path / "l*", per_file=False, **LONG)) == VISITS


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"flu:0.5 ache:1\nache:0.25\n")))
    assert list(read_transactions("-")) == VISITS


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no path here")
def test_a_pipe_is_read_once():
    reading, writing = os.pipe()
    os.write(writing, b"flu:0.5 ache:1\nache:0.25\n")
    os.close(writing)
    assert list(read_transactions(f"/dev/fd/{reading}")) == VISITS
    os.close(reading)


def test_parquet(tmp_path):
    path, kind = tmp_path / "data", pa.map_(pa.string(), pa.float64())
    pq.write_table(pa.table({"id": [4, 5], "visit": pa.array(VISITS, kind)}), path)
    assert list(read_transactions(path)) == VISITS
    pq.write_table(pa.table({"basket": [["7", "8"], []]}), path)
    assert list(read_transactions(path)) == [{"7": 1, "8": 1}, {}]
    pd.DataFrame(VISITS, index=["ann", "bob"]).fillna(0).to_parquet(path)
    assert list(read_transactions(path)) == VISITS
    pq.write_table(pa.table({"who": [8, 2, 8], "what": ["flu", "ache", "ache"], "p": [0.5, 0.25, 1]}), path)
    assert list(read_transactions(path, **LONG)) == VISITS
    with pytest.raises(ValueError, match="transaction= and item="):
        read_transactions(path)


def test_a_bad_parquet_row_is_found_in_its_part(tmp_path):
    for name, visits in {"a.parquet": VISITS, "b.parquet": [{}, {"flu": 2.0}]}.items():
        pq.write_table(pa.table({"visit": pa.array(visits, pa.map_(pa.string(), pa.float64()))}), tmp_path / name)
    with pytest.raises(ValueError, match=r"b\.parquet, row 1: .*2\.0"):
        read_transactions(tmp_path)
