"""Each estimator spells out its parameters and their help, so that an editor can show them. They must agree."""

import ast
import inspect
import re
from dataclasses import fields

import pytest
from sklearn.base import clone

from ufpm import FPGrowth, UApriori, UFGrowth, UFPGrowth

ESTIMATORS = [FPGrowth, UFGrowth, UApriori, UFPGrowth]
EVERY_ESTIMATOR = pytest.mark.parametrize("Estimator", ESTIMATORS)
ENTRY = re.compile(r"^(\w+) : .*\n(?:    .*\n)+", re.MULTILINE)


def help_in_source(Estimator):
    """The paragraph of each parameter and attribute, by name, without running the class."""
    [definition] = ast.parse(inspect.getsource(Estimator)).body
    return {entry[1]: entry[0] for entry in ENTRY.finditer(ast.get_docstring(definition))}


@EVERY_ESTIMATOR
def test_the_source_documents_every_parameter(Estimator):
    documented = {name for name in help_in_source(Estimator) if not name.endswith("_")}
    assert documented == inspect.signature(Estimator).parameters.keys()
    assert "__init__" in vars(Estimator)


def test_shared_paragraphs_are_equal():
    first_seen = {}
    for Estimator in ESTIMATORS:
        for name, paragraph in help_in_source(Estimator).items():
            assert first_seen.setdefault(name, paragraph) == paragraph


@EVERY_ESTIMATOR
def test_the_command_has_the_same_parameters_and_defaults(Estimator):
    defaults = {field.name: field.default for field in fields(Estimator._miner_type)}
    assert Estimator().get_params() == defaults | {"sparse_output": True}


@EVERY_ESTIMATOR
def test_an_unknown_keyword_names_the_estimator(Estimator):
    with pytest.raises(TypeError, match=rf"^{Estimator.__name__}\.__init__"):
        Estimator(minsup=0.1)


def test_a_subclass_keeps_its_name_and_parameters_in_the_origin():
    class Pairs(UFGrowth):
        """Left {parameters} alone."""

        def __init__(self, shop="east"):
            super().__init__(max_len=2)
            self.shop = shop

    origin = clone(Pairs("west")).fit([["tea", "jam", "egg"]]).itemsets_.origin
    assert (origin.estimator, origin.parameters["shop"], origin.parameters["max_len"]) == ("Pairs", "west", 2)
    assert Pairs.__doc__ == "Left {parameters} alone."


def test_export_leaves_the_estimator_as_it_was(tmp_path):
    miner = UFPGrowth(random_state=0)
    miner.export([{"flu": 0.9}] * 50, tmp_path / "itemsets")
    assert vars(miner) == vars(UFPGrowth(random_state=0))
