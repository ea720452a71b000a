"""After every batch, a stream has what its miner finds in the weighted window."""

import pickle
import random

import numpy as np
import oracle
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError

from ufpm import FPGrowth, StreamMiner, Transactions, UApriori, UFGrowth, UFPGrowth
from ufpm.datasets import make_quest
from ufpm.io import as_transactions
from ufpm.mining.stream import summaries
from ufpm.stages import source

MODELS = [(None, 1.0), (3, 1.0), (None, 0.7), (4, 0.5)]


@pytest.fixture
def summaries_always(monkeypatch):
    demands = summaries.BETWEEN_UPDATES._replace(least_entries=0, least_terms=0)
    monkeypatch.setattr(summaries, "BETWEEN_UPDATES", demands)


def refit(miner, batches, window, decay):
    kept = [as_transactions(batch) for batch in batches[-(window or len(batches)) :]]
    weights = np.repeat(decay ** np.arange(len(kept))[::-1], [len(batch) for batch in kept])
    return clone(miner).fit(Transactions.concatenate(kept), sample_weight=weights).itemsets_


def drifting_batch(rng, day, uncertain):
    """Its items move on from day to day, apart from "a" and "b"."""
    names = ["a", "b", *(f"item {2 * day + step}" for step in range(4))]
    baskets = oracle.make_baskets(rng.random(), uncertain, n_items=len(names))
    return [{"a": 1, "b": 1}, *({names[item]: p for item, p in basket.items()} for basket in baskets)]


@pytest.mark.parametrize("seed", range(24))
def test_against_a_fit_of_the_window(seed, summaries_always, monkeypatch):
    window, decay = MODELS[seed // 2 % len(MODELS)]
    monkeypatch.setattr("ufpm.mining.stream.window.FEWEST_ENTRIES_APART", [0, 60, 2**20][seed % 3])
    rng = random.Random(seed)
    uncertain = seed % 2
    options = rng.choice([{"min_support": 0.08}, {"min_count": 2.6}])
    options |= rng.choice([{}, {"kind": "closed"}, {"kind": "maximal"}, {"max_len": 2}, {"min_len": 2}])
    options |= rng.choice([{}, {}, {"any_of": ["b"]}, {"ignore": ["a"]}, {"exclusive": [["a", "b"]]}])
    miner = rng.choice([UFGrowth, UApriori] if uncertain else [FPGrowth])(**options)
    stream = StreamMiner(miner, window, decay)
    batches = []
    n_merges = 0
    for day in range(9):
        batches.append(drifting_batch(rng, day, uncertain))
        stream = pickle.loads(pickle.dumps(stream.partial_fit(batches[-1])))
        oracle.assert_itemsets(stream.itemsets_, refit(miner, batches, window, decay).to_dict())
        n_merges += "merge" in stream.miner_.report_.stages
    assert n_merges


@pytest.mark.parametrize(
    "miner",
    [
        UFGrowth(0.01),
        UFGrowth(0.01, decimals=1),
        UFGrowth(0.01, min_probability=0.3),
        UFGrowth(top_k=50, min_len=2),
        UFGrowth(0.01, top_k_per_item=3),
        UFPGrowth(0.01, n_samples=2, random_state=0),
    ],
    ids=repr,
)
def test_the_order_and_the_other_options(miner):
    data = make_quest(12_000, n_items=40, uncertain=True, random_state=0)
    batches = [data[first : first + 2000] for first in range(0, 12_000, 2000)]
    stream = StreamMiner(miner, window=3)
    for day, batch in enumerate(batches, 1):
        right = refit(miner, batches[:day], 3, 1)
        assert list(stream.partial_fit(batch).itemsets_) == list(right)
        np.testing.assert_allclose(stream.itemsets_.count, right.count, rtol=1e-9)
    assert stream.miner_.report_.partition == ("items" if isinstance(miner, UFPGrowth) else "rows")


def test_an_update_mines_only_the_new_batch(monkeypatch):
    mined = []
    summarise = summaries.Update._summarise
    monkeypatch.setattr(summaries.Update, "_summarise", lambda *a, **k: mined.append(1) or summarise(*a, **k))
    data = make_quest(20_000, n_items=40, uncertain=True, random_state=0)
    stream = StreamMiner(UFGrowth(0.01), window=5)
    for first in range(0, 20_000, 2000):
        assert "grow" not in stream.partial_fit(data[first : first + 2000]).miner_.report_.stages
    assert len(mined) == 10


def test_small_batches_are_mined_as_one_block():
    stream = StreamMiner(FPGrowth(min_count=2), decay=0.99)
    for _ in range(30):
        stream.partial_fit([["tea", "jam"], ["tea"]])
    assert [task.stage for task in stream.miner_.report_.tasks].count("shard") == 1


def test_batches_that_explode_alone_give_way_to_the_window(summaries_always):
    stream = StreamMiner(FPGrowth(min_count=10.5), window=2)
    for day in range(6):
        long_rows = [range(100 * day, 100 * day + 40)] * 10
        itemsets = stream.partial_fit([*long_rows, *[["tea"]] * 11]).itemsets_
        assert itemsets.to_dict() == {frozenset(["tea"]): 11 * min(day + 1, 2)}


@pytest.mark.parametrize(("window", "decay"), [(5, 1), (None, 0.1)])
def test_memory_stays_level_while_labels_keep_changing(window, decay, summaries_always):
    stream = StreamMiner(FPGrowth(0.1), window, decay)
    sizes = []
    for day in range(60):
        stream.partial_fit([["tea", f"offer {day:03}", f"code {day:03} {row}"] for row in range(5)])
        sizes.append(len(pickle.dumps(stream)))
    assert max(sizes[30:]) < 1.05 * max(sizes[:30])
    steady_count = 5 * (window or 1 / (1 - decay))
    assert stream.itemsets_.to_dict()[frozenset(["tea"])] == pytest.approx(steady_count, rel=1e-10)


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_bad_or_interrupted_batch_leaves_the_stream_as_it_was(error, monkeypatch, summaries_always):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    stream = StreamMiner(FPGrowth(0.5), window=2).partial_fit([["a"]]).partial_fit([["a", "b"]])
    before = pickle.dumps(stream)
    with monkeypatch.context() as patch, pytest.raises(error):
        patch.setattr(summaries, "frequent_part", interrupt)
        stream.partial_fit([{"c": 0.5 if error is ValueError else 1}])
    assert pickle.dumps(stream) == before
    assert stream.partial_fit([["a"]]).itemsets_.to_dict() == oracle.named(a=2, b=1, ab=1)


def test_a_named_label_may_be_absent_from_the_window():
    stream = StreamMiner(FPGrowth(any_of=["jam"], ignore=["bag"]), window=1)
    assert [len(stream.partial_fit([basket]).itemsets_) for basket in (["tea"], ["tea", "jam", "bag"])] == [0, 2]


def test_as_an_estimator():
    stream = StreamMiner(FPGrowth(min_count=1), decay=0.5).set_output(transform="pandas")
    with pytest.raises(NotFittedError):
        stream.transform([["a"]])
    stream.partial_fit([["old"]])
    assert stream.fit_transform(iter([["a"], ["b"]])).to_dict("list") == {"a": [1, 0], "b": [0, 1]}
    assert stream.partial_fit([["b"]], sample_weight=[3]).itemsets_.to_dict() == oracle.named(b=3.5)
    assert (stream.n_batches_, hasattr(clone(stream), "itemsets_")) == (2, False)


@pytest.mark.parametrize("options", [{"window": 0}, {"decay": 0}, {"decay": 1.5}, {"miner": "fpgrowth"}])
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} is"):
        StreamMiner(**{"miner": FPGrowth()} | options).partial_fit([["a"]])


@pytest.mark.parametrize(("window", "decay"), MODELS)
def test_batches_of_several_blocks_outlive_pickling(window, decay, summaries_always, monkeypatch):
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 8)
    rng = random.Random(0)
    miner = UFGrowth(0.08, n_jobs=3)
    stream = StreamMiner(miner, window, decay)
    batches = [drifting_batch(rng, day, uncertain=True) for day in range(9)]
    for day, batch in enumerate(batches, 1):
        stream = pickle.loads(pickle.dumps(stream.partial_fit(batch)))
        oracle.assert_itemsets(stream.itemsets_, refit(miner, batches[:day], window, decay).to_dict())


def test_the_caller_may_use_a_batch_s_memory_again():
    batch = as_transactions([{"tea": 0.5}])
    stream = StreamMiner(UFGrowth()).partial_fit(batch)
    batch.probabilities[:] = 0.25
    assert stream.partial_fit(batch).itemsets_.to_dict() == {frozenset(["tea"]): 0.75}


def batch_of_any_form(rng, path):
    numbers = np.random.default_rng(rng.randrange(1000))
    form = rng.choice(["classes", "classes", "keys", "width", "baskets", "text", "text"])
    if form == "classes":
        return numbers.dirichlet([1, 1, 1], 25)
    if form == "keys":
        return [dict(zip("xyz", row, strict=True)) for row in numbers.dirichlet([1, 1, 1], 25)]
    if form == "width":
        return numbers.random((25, rng.choice([2, 4])))
    baskets = [rng.sample([0, 1, 7, rng.choice([8, 9, "tea"])], 3) for _ in range(25)]
    if form == "baskets":
        return baskets
    path.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in baskets))
    return path


@pytest.mark.parametrize("window", [1, 2, 3])
def test_a_batch_that_has_left_shapes_neither_labels_nor_columns(window, summaries_always, tmp_path):
    rng = random.Random(window)
    miner = UFGrowth(0.02)
    stream = StreamMiner(miner, window)
    batches = []
    for day in range(25):
        batches.append(batch_of_any_form(rng, tmp_path / f"{day}.txt"))
        right = clone(miner).fit(Transactions.concatenate([as_transactions(batch) for batch in batches[-window:]]))
        updated = stream.partial_fit(batches[-1]).miner_
        oracle.assert_itemsets(updated.itemsets_, right.itemsets_.to_dict())
        assert updated.exclusive_ == right.exclusive_
        assert getattr(updated, "n_features_in_", None) == getattr(right, "n_features_in_", None)


def test_slices_of_a_text_file_keep_the_type_of_its_labels(tmp_path):
    (tmp_path / "all.txt").write_text("7 8\n7 9\n7 tea\n")
    data = as_transactions(tmp_path / "all.txt")
    stream = StreamMiner(FPGrowth(1.0)).partial_fit(data[:1]).partial_fit(data[1:2])
    assert list(stream.itemsets_) == [frozenset(["7"])]


def test_text_is_refused_where_it_could_mean_either_of_two_labels(tmp_path):
    (tmp_path / "day.txt").write_text("7 8\n8 9\n")
    stream = StreamMiner(FPGrowth()).partial_fit([[7, "7", 8]])
    with pytest.raises(ValueError, match="differ only in their type"):
        stream.partial_fit(tmp_path / "day.txt")


def test_min_probability_under_decay_is_refused_at_the_first_batch():
    with pytest.raises(ValueError, match="use window in place of decay"):
        StreamMiner(UFGrowth(min_probability=0.5), decay=0.9).partial_fit([["a"]])


def test_features_keep_the_index_of_a_data_frame():
    X = pd.DataFrame({"a": [True, True, False, False], "b": [1, 2, 3, 4]}, index=[3, 2, 1, 0])
    joined = make_column_transformer((StreamMiner(FPGrowth(0.2)), ["a"]), remainder="passthrough")
    features = joined.set_output(transform="pandas").fit_transform(X)
    assert features.to_numpy().tolist() == [
        [1, 1],
        [1, 2],
        [0, 3],
        [0, 4],
    ]
    baskets = pd.Series([["tea"], ["jam"]], index=["y", "x"])
    alone, in_stream = (each.set_output(transform="pandas") for each in (FPGrowth(), StreamMiner(FPGrowth())))
    assert in_stream.fit_transform(baskets).index.equals(alone.fit_transform(baskets).index)


@pytest.mark.parametrize(
    "change",
    [
        {"miner__min_support": 0.01},
        {"miner__min_support": 0.1},
        {"miner__max_len": None},
        {"miner__decimals": 1},
        {"miner__ignore": [3]},
        {"miner": UApriori(top_k=20)},
        {"decay": 0.5},
        {"window": 2},
    ],
    ids=str,
)
def test_new_parameters_hold_from_the_next_batch(change, summaries_always):
    data = make_quest(2000, n_items=20, uncertain=True, random_state=0)
    batches = [data[start : start + 500] for start in range(0, 2000, 500)]
    stream = StreamMiner(UFGrowth(0.03, max_len=2))
    for batch in batches[:-1]:
        stream.partial_fit(batch)
    stream.set_params(**change).partial_fit(batches[-1])

    from_the_start = clone(stream)
    for batch in batches:
        from_the_start.partial_fit(batch)
    assert stream.itemsets_.to_dict() == pytest.approx(from_the_start.itemsets_.to_dict())
