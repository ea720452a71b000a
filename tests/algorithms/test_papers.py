"""The worked examples of Hayduk's thesis (2012) and of Makanju et al. (2016)."""

import pytest
from oracle import assert_itemsets, mine, named

from ufpm import FPGrowth, UApriori, UFGrowth, UFPGrowth
from ufpm.tree import Tree

EVERY_MINER = pytest.mark.parametrize("Miner", [FPGrowth, UFGrowth, UApriori, UFPGrowth])

TABLE_2_3 = [list(row) for row in ["abcdu", "acqtugwd", "ajbcid", "ganb", "labmc", "abp", "haqtuw", "bcqutwk"]]
TABLE_2_4 = [
    {"f": 1, "a": 0.75, "c": 0.9, "d": 0.12, "g": 0.08, "i": 0.13, "m": 0.62, "p": 0.6},
    {"a": 0.75, "b": 0.6, "c": 0.9, "f": 1, "l": 0.21, "m": 0.1, "o": 0.18},
    {"b": 0.15, "f": 0.95, "h": 0.08, "j": 0.06, "o": 0.02},
    {"b": 0.5, "c": 0.5, "k": 0.25, "s": 0.15, "p": 0.05},
    {"a": 0.7, "f": 0.95, "c": 0.7, "e": 0.25, "l": 0.01, "p": 0.45, "m": 0.5, "n": 0.11},
]


@EVERY_MINER
def test_example_2_1(Miner):
    """Beer, chips, pizza and wine."""
    itemsets = Miner(min_count=1).fit([set("bcw"), set("bc"), set("pw"), set("cp")]).itemsets_
    assert_itemsets(itemsets, named(b=2, c=3, p=2, w=2, bc=2, bw=1, cp=1, cw=1, pw=1, bcw=1))


@EVERY_MINER
def test_example_2_2(Miner):
    expected = mine([dict.fromkeys(row, 1) for row in TABLE_2_3], 3)
    assert expected[frozenset("acd")] == expected[frozenset("qtuw")] == 3
    assert_itemsets(Miner(min_count=3).fit(TABLE_2_3).itemsets_, expected)


def test_example_3_1_the_conditional_tree_of_d_holds_only_a_and_c():
    assert repr(Tree.build(TABLE_2_3, min_count=3).conditional("d", min_count=3)) == "a ×3\n└─ c ×3"


@pytest.mark.parametrize("Miner", [UFGrowth, UApriori])
def test_example_2_4(Miner):
    """The thesis gives c 2.30, but its own table adds up to 3.00."""
    singles = named(f=3.9, c=3, a=2.2, b=1.25, m=1.22, p=1.1)
    longer = named(cf=2.465, af=2.165, ac=1.84, acf=1.8155, fm=1.195, fp=1.0275)
    assert_itemsets(Miner(min_count=1).fit(TABLE_2_4).itemsets_, singles | longer)


def test_example_2_4_merges_nodes_of_equal_item_and_probability():
    assert repr(Tree.build(TABLE_2_4)).splitlines() == [
        "f:1 ×2",
        "└─ c:0.9 ×2",
        "   └─ a:0.75 ×2",
        "      ├─ m:0.62 ×1",
        "      │  └─ p:0.6 ×1",
        "      └─ b:0.6 ×1",
        "         └─ m:0.1 ×1",
        "f:0.95 ×2",
        "├─ b:0.15 ×1",
        "└─ c:0.7 ×1",
        "   └─ a:0.7 ×1",
        "      └─ m:0.5 ×1",
        "         └─ p:0.45 ×1",
        "c:0.5 ×1",
        "└─ b:0.5 ×1",
        "   └─ p:0.05 ×1",
    ]


def test_example_2_5_only_f_is_frequent_with_p():
    tree = Tree.build(TABLE_2_4)
    assert repr(tree.conditional("p")) == "f:1 ×0.6\nf:0.95 ×0.45"
    assert "\nc:0.5 ×0.05\n└─ b:0.5 ×0.05\n" in repr(tree.conditional("p", min_count=0.01))


@EVERY_MINER
def test_table_1_of_makanju_et_al(Miner):
    baskets = [list(row) for row in ["facdgimp", "abcflmo", "bfhjo", "bcksp", "afcelpmn"]]
    expected = mine([dict.fromkeys(row, 1) for row in baskets], 3)
    assert len(expected) == 18 and expected[frozenset("fcam")] == 3
    assert_itemsets(Miner(min_support=0.6).fit(baskets).itemsets_, expected)
