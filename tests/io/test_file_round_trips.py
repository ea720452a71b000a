"""Random transactions survive every layout, and every way of cutting a file into blocks."""

import csv
import io
import json
import pickle
import random
from dataclasses import replace
from itertools import pairwise

import pyarrow as pa
import pytest

from ufpm.backends.splits import remote_format
from ufpm.core.labels import typed_labels
from ufpm.io import HEAD_LINES, BadRow, read_transactions
from ufpm.io.reader import parse_baskets
from ufpm.io.transactions import Transactions

VOCABULARIES = [
    list(range(2, 40)),
    ["tea", "jam", "oats", "thé", "茶", "NA", "007", "#sale", "@ann", "b2"],
    ["black tea", "salt, fine", "note: cold", "eggs (dozen)", '12" pizza', "a;b", "jam", "oats"],
]


def random_transactions(rng, uncertain):
    labels = rng.choice(VOCABULARIES)
    baskets = [rng.sample(labels, rng.randint(1, 6)) for _ in range(rng.randint(20, 60))]
    return [{label: rng.choice([1, 0.5, rng.random()]) if uncertain else 1 for label in basket} for basket in baskets]


def as_matrix(transactions):
    labels = list(dict.fromkeys(label for row in transactions for label in row))
    return [labels, *([row.get(label, 0) for label in labels] for row in transactions)]


def as_long(transactions):
    return [["id", "item", "p"], *([i, *entry] for i, row in enumerate(transactions) for entry in row.items())]


def as_pami(row):
    labels, numbers = list(row), list(row.values())
    return [*labels[:-1], f"{labels[-1]}:{numbers[0]}", *numbers[1:]]


BASKET_WRITERS = {
    "precise": lambda transactions: [list(row) for row in transactions],
    "colons": lambda transactions: [[f"{label}:{p}" for label, p in row.items()] for row in transactions],
    "spmf": lambda transactions: [[f"{label}({p})" for label, p in row.items()] for row in transactions],
    "pami": lambda transactions: [as_pami(row) for row in transactions],
}
WRITERS = {**BASKET_WRITERS, "matrix": as_matrix, "long": as_long}


def save(rng, rows):
    """The rows as one of the many programs that write CSV would."""
    awkward = any(mark in str(cell) for row in rows for cell in row for mark in ",;")
    quoting = csv.QUOTE_ALL if awkward or rng.random() < 0.2 else csv.QUOTE_MINIMAL
    text = io.StringIO()
    writer = csv.writer(text, delimiter=rng.choice(" ,;\t"), lineterminator=rng.choice(["\n", "\r\n"]), quoting=quoting)
    trailing = rng.choice([[], [""]])
    for row in rows:
        writer.writerow([*row, *trailing])
        if rng.random() < 0.1:
            writer.writerow([])
    return rng.choice(["", "# one, two\n# three\n"]) + text.getvalue()


def read_in_blocks(rng, path):
    """What a cluster does."""
    lines = path.read_text("utf-8").splitlines()
    format = pickle.loads(pickle.dumps(remote_format(map(str.encode, lines), str(path))))
    cuts = sorted({0, 1, len(lines), *rng.choices(range(len(lines)), k=6)})
    blocks = []
    for start, stop in [*pairwise(cuts), (len(lines), len(lines))]:
        try:
            blocks.append(parse_baskets(pa.array(lines)[start:stop], format, starts_file=start == 0))
        except BadRow as error:
            raise pickle.loads(pickle.dumps(error)).locate(str(path), start) from None
    whole = Transactions.concatenate(blocks)
    return replace(whole, labels=typed_labels(whole.labels))


@pytest.mark.parametrize("form", WRITERS)
def test_what_is_written_is_read(form, tmp_path):
    path = tmp_path / "data.txt"
    options = {"transaction": "id", "item": "item", "probability": "p"} if form == "long" else {}
    for seed in range(30):
        rng = random.Random(seed)
        transactions = random_transactions(rng, uncertain=form != "precise")
        path.write_bytes(save(rng, WRITERS[form](transactions)).encode(rng.choice(["utf-8", "utf-8-sig"])))
        assert list(read_transactions(path, **options)) == transactions, seed
        if form in BASKET_WRITERS:
            assert list(read_in_blocks(rng, path)) == transactions, seed


@pytest.mark.parametrize(
    "good, bad, reason",
    [
        ("1 2", "flu:0.9", "seems to have a probability"),
        ("1 2", "flu (0.9)", "seems to have a probability"),
        ("1 2", "3,4", "sep=','"),
        ("a b", "# more", "comment"),
        ("a,b", "c\td", "tab"),
        ("a,b", 'c,"d', "never closed"),
        ("a,b", "th\ufffd", "encoding"),
        ("a:0.5", "a:1.5", "'a' is 1.5"),
        ("a:0.5", "a:0.5 b", "got 'b'"),
        ("a:0.5", "a:0.5 a:0", "two probabilities"),
        ("a b:0.5 1", "a b:0.5", "as many probabilities"),
    ],
)
def test_the_first_bad_line_is_named_however_the_file_is_cut(good, bad, reason, tmp_path):
    path = tmp_path / "data.txt"
    path.write_text("\n".join([good] * HEAD_LINES + ["", bad, good, '"unclosed', "z:0.5 z:1 y"]), "utf-8")
    with pytest.raises(ValueError, match=rf"data\.txt, line {HEAD_LINES + 2}, .*{reason}") as whole:
        read_transactions(path)
    with pytest.raises(ValueError) as cut:
        read_in_blocks(random.Random(0), path)
    assert str(cut.value).splitlines()[0] == str(whole.value).splitlines()[0]
    assert repr(bad) in str(whole.value)


def test_lines_are_counted_across_the_blocks_of_a_local_file(monkeypatch, tmp_path):
    monkeypatch.setattr("ufpm.io.files.sources._FIRST_CHUNK_BYTES", 50)
    path = tmp_path / "data.txt"
    path.write_text("a:0.5 b:1\n" * 40)
    assert list(read_transactions(path)) == [{"a": 0.5, "b": 1}] * 40
    path.write_text("a:0.5 b:1\n" * 40 + "a:2\n")
    with pytest.raises(ValueError, match="line 41,"):
        read_transactions(path)


def test_a_worker_refuses_bytes_that_are_not_utf8():
    with pytest.raises(BadRow, match=r"Row 1.*encoding"):
        parse_baskets(pa.array([b"tea", b"th\xe9"]).view(pa.string()), remote_format([b"tea", b"jam"], "data"), True)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("spell", [repr, json.dumps, lambda basket: json.dumps(basket, separators=",:")])
def test_lists_in_cells_with_and_without_escapes(tmp_path, spell, seed):
    rng = random.Random(seed)
    pool = rng.choice([["tea", "a, b", "it's", '5" disk', "', '", "back\\slash", "é", None], [1, 20, 300, -4, None]])
    baskets = [rng.sample(pool, rng.randrange(4)) for _ in range(40)]
    with open(tmp_path / "lists.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "goods"], *enumerate(map(spell, baskets))])
    read = read_transactions(tmp_path / "lists.csv", transaction="id", item="goods")
    assert [set(basket) for basket in read] == [set(basket) - {None} for basket in baskets]
