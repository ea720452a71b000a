"""Files shaped like well-known public ones are doubted, and the first advice is the right one."""

import json
import random

import pandas as pd
import pytest

from ufpm import LayoutError, read_transactions


def baskets_of(path, **options):
    return [set(basket) for basket in read_transactions(path, **options)]


def first_advice(path, lines):
    path.write_text("\n".join(lines) + "\n")
    with pytest.raises(LayoutError) as doubt:
        read_transactions(path)
    return baskets_of(path, **doubt.value.options[0])


@pytest.mark.parametrize(
    "sep, header, shuffled", [(",", ["user,film,stars,time"], False), ("::", [], False), ("\t", [], True)]
)
def test_ratings_are_films_by_user(tmp_path, sep, header, shuffled):
    rng = random.Random(0)
    films = [sorted(rng.sample(range(1, 1600), rng.randint(20, 60))) for _ in range(200)]
    rows = [
        (user, film, rng.randint(1, 5), rng.randrange(9 * 10**8, 10**9))
        for user, seen in enumerate(films, 1)
        for film in seen
    ]
    if shuffled:
        rng.shuffle(rows)
    found = first_advice(tmp_path / "ratings.txt", [*header, *(sep.join(map(str, row)) for row in rows)])
    assert sorted(map(sorted, found)) == sorted(films)


def test_a_rare_item_of_a_matrix_is_not_taken_for_its_id(tmp_path):
    rows = [f"{n},{n % 2},{int(n == 1)},{int(n % 3 == 0)}" for n in range(1, 41)]
    found = first_advice(tmp_path / "hot.csv", ["id,tea,figs,jam", *rows])
    assert found[:3] == [{"tea", "figs"}, set(), {"tea", "jam"}]


def test_quoted_baskets_are_doubted_though_few_of_their_items_recur(tmp_path):
    lines = ['"tea,jam,figs"', "rye bread", '"oats,egg"', '"tea,soda"']
    assert first_advice(tmp_path / "shop.csv", lines) == [set(line.strip('"').split(",")) for line in lines]


def test_a_question_mark_is_first_taken_for_a_missing_value(tmp_path):
    rng = random.Random(0)
    lines = ["left,y,?,y,n", *(",".join([rng.choice(["left", "right"]), *rng.choices("yn?", k=4)]) for _ in range(50))]
    assert first_advice(tmp_path / "votes.data", lines)[0] == {"0=left", "1=y", "3=y", "4=n"}


def test_a_matrix_of_quantities_is_named(tmp_path):
    path = tmp_path / "bought.csv"
    path.write_text("tea,jam\n" + "0,1\n1,0\n" * 5 + "3,0\n")
    with pytest.raises(ValueError, match=r"line 12.*layout=.quantities"):
        read_transactions(path)


@pytest.mark.parametrize("orient", ["dict", "list", "split"])
def test_the_columns_of_a_table_in_json_are_not_baskets(tmp_path, orient):
    table = pd.DataFrame({"tea": [1, 0, 1], "jam": [0, 1, 1]})
    path = tmp_path / "table.json"
    path.write_text(json.dumps(table.to_dict(orient)))
    with pytest.raises(ValueError, match="parts of a table"):
        read_transactions(path)


@pytest.mark.parametrize("kind", ["{0,1}", "{false,true}", "numeric"])
def test_sparse_arff_of_zeros_and_ones_can_be_a_matrix(tmp_path, kind):
    one = "true" if "true" in kind else "1"
    attributes = "".join(f'@attribute "{name}" {kind}\n' for name in ["thé vert", "jam"])
    path = tmp_path / "shop.arff"
    path.write_text(f"@relation shop\n{attributes}@data\n{{0 {one}}}\n{{0 {one}, 1 {one}}}\n", encoding="utf-8")
    assert baskets_of(path, layout="matrix") == [{"thé vert"}, {"thé vert", "jam"}]


@pytest.mark.parametrize(
    "text",
    [json.dumps([["tea"], ["jam"]], indent=2), "@relation r\n@attribute tea {t}\n@attribute jam {t}\n@data\nt,?\n?,t"],
)
def test_json_and_arff_without_their_extension_are_not_mined_as_lines(tmp_path, text):
    path = tmp_path / "download"
    path.write_text(text)
    assert baskets_of(path) == [{"tea"}, {"jam"}]


def test_a_long_table_is_first_read_with_its_probabilities(tmp_path):
    path = tmp_path / "visits.csv"
    path.write_text("who,what,p\n" + "".join(f"{n},flu,0.5\n{n},ache,0.25\n" for n in range(20)))
    with pytest.raises(LayoutError) as doubt:
        read_transactions(path)
    assert read_transactions(path, **doubt.value.options[0])[0] == {"flu": 0.5, "ache": 0.25}


def test_lists_beside_a_category_are_the_baskets(tmp_path):
    lines = ["mon,['tea']", "tue,['jam']", "tue,['tea']", "mon,['jam']"] * 10
    assert first_advice(tmp_path / "days.csv", lines)[:2] == [{"tea"}, {"jam"}]


def test_a_header_is_doubted_when_columns_are_given_by_position(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("who,what\n" + "".join(f"{who},tea\n{who},jam\n" for who in "abcdefghijkl"))
    with pytest.raises(LayoutError, match="could be a header"):
        read_transactions(path, transaction=0, item=1)
