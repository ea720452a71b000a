"""`export` writes what `fit` finds."""

import math

import pyarrow.parquet as pq
import pytest
from engines import Remote
from sklearn.base import clone

from ufpm import FPGrowth, TooManyItemsetsError, UApriori, UFGrowth, UFPGrowth
from ufpm.core import limits
from ufpm.datasets import make_quest
from ufpm.stages import spell

PRECISE = [[*basket, 99] for basket in make_quest(400, n_items=30, random_state=0)]
UNCERTAIN = make_quest(400, n_items=30, uncertain=True, random_state=0)


def by_itemset(table):
    rows = {frozenset(row.pop("itemsets")): row for row in table.to_pylist()}
    assert len(rows) == table.num_rows
    return rows


@pytest.mark.parametrize("backend", ["threads", Remote(3)], ids=["threads", "remote"])
@pytest.mark.parametrize(
    "miner",
    [
        FPGrowth(0.05),
        FPGrowth(0.05, min_len=3, max_len=4, any_of=[3, 4], exclusive=[[3, 99]], max_itemsets=math.inf),
        FPGrowth(0.05, kind="closed"),
        FPGrowth(0.05, partition="rows"),
        FPGrowth(min_count=999),
        UFGrowth(top_k=30),
        UFGrowth(0.02, min_probability=0.5),
        UApriori(0.01),
        UFPGrowth(0.01, n_samples=3, random_state=0),
        UFPGrowth(0.01, epsilon=0.001),
        UFPGrowth(0.01, n_samples=3, random_state=0, partition="rows"),
        UFPGrowth(0.01, n_samples=3, random_state=0, recount=True),
    ],
    ids=repr,
)
def test_the_parts_hold_the_itemsets_of_a_fit(miner, backend, tmp_path, monkeypatch):
    monkeypatch.setattr(spell, "THREAD_BUDGET", 2000)
    monkeypatch.setattr(spell, "NODES_PER_PIECE", 200)
    X = PRECISE if isinstance(miner, FPGrowth) else UNCERTAIN
    weights = [1, 2] * 200
    right = clone(miner).fit(X, sample_weight=weights).itemsets_.to_arrow()
    miner = clone(miner).set_params(backend=backend)
    assert miner.export(X, tmp_path / "parts", sample_weight=weights) == right.num_rows
    written = pq.read_table(tmp_path / "parts")
    assert written.schema.equals(right.schema) and (tmp_path / "parts" / "_SUCCESS").exists()
    assert by_itemset(written) == {itemset: pytest.approx(row) for itemset, row in by_itemset(right).items()}
    assert not [name for name in vars(miner) if name.endswith("_")]


def test_without_a_limit_it_writes_more_than_a_fit_may_hold(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 1000)
    miner = FPGrowth(max_itemsets=math.inf)
    with pytest.raises(TooManyItemsetsError):
        miner.fit([range(12)])
    assert miner.export([range(12)], tmp_path / "parts") == 2**12 - 1


@pytest.mark.parametrize("backend", ["threads", Remote(12)], ids=["threads", "remote"])
def test_too_many_itemsets_leave_no_folder(backend, tmp_path):
    with pytest.raises(TooManyItemsetsError):
        FPGrowth(max_itemsets=2**12 - 2, backend=backend).export([range(12)], tmp_path / "parts")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [{}, {"max_itemsets": math.inf}, {"kind": "closed"}], ids=str)
def test_a_part_that_is_lost_leaves_no_folder(options, tmp_path):
    class LosesParts(Remote):
        def write(self, dataset, *arguments):
            return super().write(dataset[1:], *arguments)

    with pytest.raises(RuntimeError, match="lost or repeated"):
        FPGrowth(backend=LosesParts(), **options).export(PRECISE, tmp_path / "parts")
    assert not list(tmp_path.iterdir())


def test_swapped_arguments_are_named(tmp_path):
    with pytest.raises(ValueError, match="takes the data first") as caught:
        FPGrowth().export(tmp_path / "parts", PRECISE)
    assert len(str(caught.value)) < 300
    (tmp_path / "baskets.txt").write_text("tea jam\n")
    with pytest.raises(FileExistsError, match="takes the data first"):
        FPGrowth().export(tmp_path / "parts", tmp_path / "baskets.txt")


def test_an_existing_folder_is_refused_before_any_work(tmp_path):
    backend = Remote()
    with pytest.raises(FileExistsError):
        FPGrowth(backend=backend).export(PRECISE, tmp_path)
    assert not backend.stages
