import pickle

from ufpm.backends import Block
from ufpm.backends.worker import Step


def test_a_step_runs_a_stage_on_pickled_blocks_in_order():
    def join(blocks, pool):
        return [Block(3, (), "".join(block.value for block in blocks))]

    payloads = [pickle.dumps(Block(0, (order,), value)) for order, value in [(1, "b"), (0, "a")]]
    [(part, payload)] = Step(join, reduces=True).run(payloads, n_jobs=1)
    assert (part, pickle.loads(payload)) == (3, Block(3, (), "ab"))
