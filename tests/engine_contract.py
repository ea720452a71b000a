"""What every engine must do with plain blocks, and the stages to try it with. Workers import this module."""

import pyarrow as pa
import pytest

from ufpm.backends import Block

BLOCKS = [Block(number % 3 - 1, (number,), f"é\t{number}") for number in range(6)]
SCHEMA = pa.schema({"labels": pa.list_(pa.string()), "count": pa.float64()})


def unchanged(blocks, pool):
    return blocks


def doubled(blocks, pool):
    return [block._replace(value=block.value * 2) for block in blocks]


def as_table(blocks, pool):
    for block in blocks:
        yield block._replace(value=pa.record_batch([[[block.value]], [0.5]], schema=SCHEMA))


def nothing(blocks, pool):
    return []


def fail(blocks, pool):
    yield from as_table(blocks, pool)
    raise ValueError("no table")


def endless(blocks, pool):
    while True:
        yield from as_table(blocks, pool)


def tell_partition(blocks, pool):
    from pyspark import TaskContext

    return [block._replace(value=TaskContext.get().partitionId()) for block in blocks]


def read_folder(folder):
    from ufpm.testing import read_export  # which workers have no use for, and would be slow to import

    return sorted(read_export(folder), key=str)


class EngineContract:
    @pytest.fixture
    def engine(self, backend):
        with backend.start(2) as engine:
            yield engine

    def test_a_dataset_outlives_selections_and_the_one_it_came_from(self, engine):
        placed = engine.place(BLOCKS)
        kept = engine.run(placed, doubled)
        for part in (-1, 1):
            wanted = [block for block in doubled(BLOCKS, None) if block.part == part]
            assert sorted(engine.select(kept, part)) == wanted
        engine.release(placed)
        assert sorted(engine.collect(engine.run(kept, unchanged))) == sorted(doubled(BLOCKS, None))

    def test_writing_a_table(self, engine, tmp_path):
        folder = tmp_path / "new" / "my table"
        dataset = engine.place(BLOCKS)
        engine.check_new(folder)
        engine.write(dataset, as_table, folder, SCHEMA, len(BLOCKS))
        with pytest.raises(FileExistsError, match="my table"):
            engine.write(dataset, as_table, folder, SCHEMA, len(BLOCKS))
        assert read_folder(folder) == [{"labels": [block.value], "count": 0.5} for block in BLOCKS]

    def test_a_url_with_one_slash(self, engine, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        engine.check_new(f"file:{tmp_path}/new")
        engine.write(engine.place(BLOCKS), as_table, f"file:{tmp_path}/new", SCHEMA, len(BLOCKS))
        assert [path.name for path in tmp_path.iterdir()] == ["new"]
        assert len(read_folder(tmp_path / "new")) == len(BLOCKS)

    def test_writing_no_rows(self, engine, tmp_path):
        engine.write(engine.place([]), nothing, tmp_path / "new", SCHEMA, 0)
        assert read_folder(tmp_path / "new") == []

    def test_a_missing_row_leaves_no_folder(self, engine, tmp_path):
        with pytest.raises(RuntimeError, match="lost or repeated"):
            engine.write(engine.place(BLOCKS[:1]), as_table, tmp_path / "new", SCHEMA, 2)
        assert not (tmp_path / "new").exists()

    def test_a_failed_write_leaves_no_folder(self, engine, tmp_path):
        with pytest.raises(Exception, match="no table"):
            engine.write(engine.place(BLOCKS), fail, tmp_path / "new", SCHEMA, len(BLOCKS))
        assert not (tmp_path / "new").exists()
