import errno
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from oracle import make_baskets

from ufpm import FPGrowth, Itemsets, Rules, UFGrowth, UFPGrowth
from ufpm.results import table
from ufpm.results.files import export


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "ROWS_PER_BATCH", 7)
    return tmp_path / "saved.parquet"


@pytest.fixture
def baskets():
    labels = [1, "1", "寿司", " ", -5, "a,b"]
    return [{labels[item]: p for item, p in basket.items()} for basket in make_baskets(1, True, n_items=6)]


@pytest.mark.parametrize("miner", [UFGrowth(min_count=1, min_probability=0.2), UFPGrowth(min_count=1, kind="closed")])
def test_itemsets_come_back(miner, baskets, path):
    saved = miner.fit(baskets).itemsets_.top(40)
    saved.save(path)
    loaded = Itemsets.load(path)
    assert len(loaded) > 7 and loaded.to_pandas().equals(saved.to_pandas())
    assert loaded.origin == saved.origin


def test_rules_come_back(baskets, path):
    saved = UFGrowth(min_count=1).fit(baskets).itemsets_.rules(0.2, by="leverage")[:30]
    saved.save(path)
    loaded = Rules.load(path)
    assert len(loaded) > 7 and loaded.to_pandas().equals(saved.to_pandas()) and repr(loaded) == repr(saved)
    assert loaded.recommend(baskets, explain=True) == saved.recommend(baskets, explain=True)
    assert loaded.origin.rule_parameters["min_confidence"] == 0.2
    with pytest.raises(ValueError, match=r"Rules\.load"):
        Itemsets.load(path)


@pytest.mark.parametrize("kind", [Itemsets, Rules])
def test_a_flipped_bit_never_loads_as_another_result(kind, baskets, tmp_path):
    saved = UFGrowth(min_count=1).fit(baskets).itemsets_
    saved = saved.rules(0.2) if kind is Rules else saved
    path = tmp_path / "saved.parquet"
    saved.save(path)
    whole = path.read_bytes()
    rng = random.Random(0)
    n_refused = 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            loaded = kind.load(path)
        except ValueError as error:
            assert "saved.parquet" in str(error)
            n_refused += 1
        else:
            assert (loaded.origin, list(loaded), list(loaded.count)) == (saved.origin, list(saved), list(saved.count))
    assert n_refused > 30


def test_a_filter_names_only_its_own_labels(path):
    itemsets = FPGrowth().fit([["tea", "jam"], ["private", "secret"]]).itemsets_
    for result in (itemsets.containing("tea"), itemsets.rules(consequent=["jam", "secret"]).containing("tea")):
        result.save(path)
        everything = (
            f"{pq.read_metadata(path).metadata} {pq.read_schema(path).metadata} {pq.read_table(path).to_pylist()}"
        )
        assert "jam" in everything and "private" not in everything and "secret" not in everything


def write_version(path, version):
    """The layout of version 1."""
    about = {"version": version, "n_transactions": 4, "labels": ["tea", 7, "jam"], "item_counts": [3.0, 2.5, None]}
    columns = {
        "support": [0.5],
        "itemsets": pa.array([["tea", "7"]], pa.large_list(pa.string())),
        "count": [2.0],
        "probability": [0.75],
        "items": pa.array([[0, 1]], pa.large_list(pa.int32())),
    }
    pq.write_table(pa.table(columns, metadata={"ufpm": json.dumps(about)}), path, compression="zstd")
    return path


def test_format_version_1_opens_whole(path):
    itemsets = Itemsets.load(write_version(path, 1))
    assert itemsets.to_dict() == {frozenset(["tea", 7]): 2}
    assert (list(itemsets.support), list(itemsets.probability)) == ([0.5], [0.75])
    assert (itemsets.labels.tolist(), itemsets.n_transactions) == (["tea", 7, "jam"], 4)
    assert sorted(itemsets.rules().confidence) == pytest.approx([2 / 3, 0.8])
    assert len(itemsets.rules(alpha=0.05)) == 0


def test_other_files_are_refused(tmp_path):
    with pytest.raises(ValueError, match="Upgrade"):
        Itemsets.load(write_version(tmp_path / "later.parquet", 3))
    pq.write_table(pa.table({"a": [1]}), tmp_path / "foreign.parquet")
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "later.parquet").read_bytes()[:100])
    for name in ("foreign.parquet", "cut.parquet"):
        with pytest.raises(ValueError, match=name):
            Itemsets.load(tmp_path / name)


def test_a_failed_write_loses_nothing(path):
    path.write_text("before")
    with pytest.raises(TypeError, match=r"\(1, 2\)"):
        FPGrowth().fit([[(1, 2)]]).itemsets_.save(path)
    with pytest.raises(KeyboardInterrupt), export.replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["before"]


def test_a_write_error_names_the_users_path(path):
    with pytest.raises(OSError, match=r"No space.*saved\.parquet"), export.replacing(path):
        raise OSError(errno.ENOSPC, "No space left on device")
    path.mkdir()
    with pytest.raises(IsADirectoryError, match=r"saved\.parquet") as caught:
        FPGrowth().fit([["tea"]]).itemsets_.save(path)
    assert ".ufpm-" not in str(caught.value)


def test_arrow_reads_from_a_file_of_its_own(baskets, path, monkeypatch):
    """With a Python file, a few in a hundred programs that end just after `load` abort: too few to test directly."""
    UFGrowth(min_count=1).fit(baskets).itemsets_.save(path)
    sources = []
    parquet_file = pq.ParquetFile

    def recording(source, **options):
        sources.append(source)
        return parquet_file(source, **options)

    monkeypatch.setattr(pq, "ParquetFile", recording)
    Itemsets.load(path)
    assert [type(source) for source in sources] == [pa.OSFile]
