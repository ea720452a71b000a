"""The classes that `exclusive="auto"` finds. The same transactions must give the same groups however they arrive."""

import json

import numpy as np
import oracle
import pandas as pd
import pyarrow as pa
import pytest
from engines import Remote
from scipy import sparse

from ufpm import StreamMiner, Transactions, UApriori, UFGrowth, UFPGrowth
from ufpm.stages import source


def scores(seed, n_rows=60):
    """Two classifiers' classes, with a free column between them and another at the end."""
    rng = np.random.default_rng(seed)
    return np.c_[
        rng.dirichlet([1, 2], n_rows), rng.random(n_rows), rng.dirichlet([1, 1, 3], n_rows), rng.random(n_rows)
    ]


@pytest.mark.parametrize("backend", ["serial", Remote(3)], ids=["serial", "remote"])
@pytest.mark.parametrize("seed", range(5))
def test_classes_are_found_in_every_form_and_never_combined(seed, backend, monkeypatch):
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 8)
    X = scores(seed)
    baskets = [dict(enumerate(row)) for row in X.tolist()]
    right = oracle.mine(baskets, 1, exclusive=[[0, 1], [3, 4, 5]])
    for form in (X, sparse.csr_array(X), pd.DataFrame(X), baskets):
        miner = UFGrowth(min_count=1, backend=backend).fit(form)
        assert miner.exclusive_ == [[0, 1], [3, 4, 5]]
        oracle.assert_itemsets(miner.itemsets_, right)


@pytest.mark.parametrize(
    "miner", [UApriori(0.01), UFPGrowth(0.01, random_state=0, n_samples=3), UFGrowth(0.01, decimals=1)], ids=repr
)
def test_every_miner_respects_the_classes(miner):
    assert miner.fit(scores(0).astype(np.float32)).exclusive_ == [[0, 1], [3, 4, 5]]
    assert len(miner.itemsets_.containing(0, 2)) and not len(miner.itemsets_.containing(0, 1))


def test_a_very_rare_class_stays_with_its_own_classifier():
    rng = np.random.default_rng(0)
    X = np.c_[rng.dirichlet([1, 1], 50), rng.dirichlet([1, 9000, 9000], 50), rng.dirichlet([9000, 9000, 1], 50)]
    assert UFGrowth().fit(X).exclusive_ == [[0, 1], [2, 3, 4], [5, 6, 7]]


def test_rows_that_weigh_nothing_do_not_make_columns_vary():
    X = np.r_[np.full((50, 2), 0.5), [[0.1, 0.9]]]
    assert UFGrowth().fit(X).exclusive_ == [[0, 1]]
    assert UFGrowth().fit(X, sample_weight=[1] * 50 + [0]).exclusive_ == []


def test_what_is_not_a_set_of_classes():
    one_row_is_off = scores(0)
    one_row_is_off[37, 0] += 0.002
    one_row_is_off[38, 0] -= 0.002
    assert UFGrowth().fit(one_row_is_off).exclusive_ == [[3, 4, 5]]
    assert UFGrowth().fit(scores(0, n_rows=19)).exclusive_ == []
    assert UFGrowth().fit(np.full((50, 2), 0.5)).exclusive_ == []
    assert UFGrowth().fit(np.eye(2)[[0, 1] * 20]).exclusive_ == []
    assert UFGrowth(exclusive=[]).fit(scores(0)).exclusive_ == []


def named_groups(miner):
    return sorted(sorted(group) for group in miner.exclusive_)


def pictures(seed, sizes, n_rows=300, n_free=3):
    """A frame of shuffled columns, and its groups. The classes are skewed, and one free column follows a class."""
    rng = np.random.default_rng(seed)
    groups = [[f"g{number}c{place:04}" for place in range(size)] for number, size in enumerate(sizes)]
    classes = [rng.dirichlet(np.geomspace(1, 0.05, size), n_rows) for size in sizes]
    follower = classes[-1][:, 0] * rng.uniform(0.8, 0.9, n_rows)
    labels = [*np.concatenate(groups).tolist(), "follower", *(f"free{number}" for number in range(n_free))]
    frame = pd.DataFrame(np.column_stack([*classes, follower, rng.random((n_rows, n_free))]), columns=labels)
    return frame[rng.permutation(labels)], groups


def as_dicts(frame):
    """Best first, and without the zeros."""
    rows = (sorted(row.items(), key=lambda entry: -entry[1]) for row in frame.to_dict("records"))
    return [{label: score for label, score in row if score} for row in rows]


def written(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def as_text(frame, folder):
    lines = (" ".join(f"{label}:{score:.7f}" for label, score in row.items()) for row in as_dicts(frame))
    return written(folder / "scores.txt", lines)


def as_long_table(frame, _):
    long = frame.reset_index().melt("index")
    return Transactions.from_long(long, transaction="index", item="variable", probability="value")


FORMS = {
    "frame": lambda frame, _: frame,
    "empty row": lambda frame, _: pd.concat([frame[:1] * 0, frame], ignore_index=True),
    "dicts": lambda frame, _: as_dicts(frame),
    "maps": lambda frame, _: pa.array(as_dicts(frame), pa.map_(pa.string(), pa.float64())),
    "text": as_text,
    "JSON Lines": lambda frame, folder: written(folder / "scores.jsonl", map(json.dumps, frame.to_dict("records"))),
    "long table": as_long_table,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("decimals", [2, 3, 16])
@pytest.mark.parametrize("seed", range(2))
def test_shuffled_and_rounded_classes_are_found(seed, decimals, form, tmp_path):
    frame, groups = pictures(seed, [2, 3, 10])
    miner = UFGrowth(max_len=1).fit(FORMS[form](frame.round(decimals), tmp_path))
    assert named_groups(miner) == groups


@pytest.mark.parametrize(("sizes", "n_rows"), [([1000], 600), ([300, 3], 100), ([3] * 60, 600)])
def test_shuffled_classes_of_wide_data(sizes, n_rows):
    frame, groups = pictures(0, sizes, n_rows)
    assert named_groups(UFGrowth(max_len=1).fit(frame)) == sorted(groups)


def test_several_groups_with_more_labels_than_rows_are_found_side_by_side():
    frame, groups = pictures(0, [200, 300], n_rows=50)
    assert named_groups(UFGrowth(max_len=1).fit(frame.sort_index(axis=1))) == groups


@pytest.mark.parametrize("backend", ["serial", Remote(3)], ids=["serial", "remote"])
def test_a_class_that_is_in_one_row_of_many(backend, monkeypatch):
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 8)
    X = np.c_[np.random.default_rng(0).dirichlet([1, 1], 50_000), np.zeros((50_000, 2))]
    X[30_000] = [0.1, 0.2, 0.7, 0]
    X[40_000, 3] = 0.5
    assert UFGrowth(backend=backend).fit(X).exclusive_ == [[0, 1, 2]]
    X[45_000, 0] = 0
    assert UFGrowth(backend=backend).fit(X).exclusive_ == []


def test_a_rare_class_of_a_file_that_the_workers_read(spark, tmp_path):
    frame, groups = pictures(0, [3], n_rows=5000)
    frame["g0rare"] = 0.0
    frame.loc[4000, [*groups[0], "g0rare"]] = 0.25
    assert named_groups(UFGrowth(backend="spark").fit(as_text(frame, tmp_path).as_uri())) == [[*groups[0], "g0rare"]]


def test_a_copy_of_a_class_makes_a_second_group():
    frame, [group] = pictures(0, [3])
    with_copy = frame.assign(copy=frame[group[0]])
    assert named_groups(UFGrowth().fit(with_copy)) == [["copy", *group[1:]], group]


def test_a_stream_or_folder_that_gains_a_column(tmp_path):
    frame, groups = pictures(0, [3])
    parts = [frame[:150], frame[150:].assign(snow=0.5)]
    stream = StreamMiner(UFGrowth())
    for number, part in enumerate(parts):
        written(tmp_path / f"{number}.jsonl", map(json.dumps, part.to_dict("records")))
        assert named_groups(stream.partial_fit(part).miner_) == groups
    assert named_groups(UFGrowth().fit(tmp_path)) == groups


@pytest.mark.parametrize("decimals", [1, 2, 16])
def test_unrelated_scores_have_no_classes(decimals):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        shape = (rng.choice([20, 40, 300]), rng.choice([2, 5, 30, 400]))
        faint = rng.beta(0.3, 3, shape)
        undecided = rng.uniform(0.44, 0.56, shape)
        correlated = rng.random((shape[0], 1)) * rng.uniform(0.8, 1, shape)
        for X in (faint, undecided, correlated):
            beside_a_certain_item = np.c_[X.round(decimals), np.ones(len(X))]
            assert UFGrowth(max_len=1).fit(beside_a_certain_item).exclusive_ == []
