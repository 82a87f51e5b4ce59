"""`protocol: vecto` against the plain reading of its rules."""

import numpy as np
import pytest

import reference
from derivbench import InputError, evaluate


@pytest.mark.parametrize("method", ["avgadd", "3cosadd1"])
def test_ranks_leave_one_out_and_strike_the_questions_words(toy, method):
    pairs, rows, row_of = toy.pairs, reference.unit(toy.vectors), toy.row_of
    pairs.loc[:19, "derived"] += [f"/absent/other{n // 2}" for n in range(20)]
    pairs.loc[20:29, "derived"] = "other99"  # an answer that the example may share
    pairs.loc[30, "derived"] = "absent/other50"
    results = evaluate(toy.frame, pairs, method, "none", dataset={"protocol": "vecto"})
    assert results.dropped["reason"].tolist() == ["first answer has no vector"]

    def answers(cell):
        return [row_of[word] for word in cell.split("/") if word in row_of]

    moved = 0
    for pair in results.predictions.itertuples():
        train = pairs.drop(30).query("pattern == @pair.pattern and base != @pair.base")
        base, bases = row_of[pair.base], train["base"].map(row_of).to_numpy()
        derived = [answers(cell) for cell in train["derived"]]
        offsets = rows[[first for first, *_ in derived]] - rows[bases]
        nearest = int(np.argmax(rows[bases] @ rows[base]))
        query = rows[base] + (offsets.mean(axis=0) if method == "avgadd" else offsets[nearest])
        struck = {base} if method == "avgadd" else {base, bases[nearest], *derived[nearest]}
        order = [row for row in np.argsort(-rows @ query) if row not in struck]
        places = [order.index(row) + 1 for row in answers(pair.derived) if row not in struck]
        assert pair.rank == min(places, default=len(rows) - 1)
        assert list(pair.neighbors) == [toy.words[row] for row in order[:10]]
        moved += not places
    assert len(results.predictions) == 59 and (moved > 0) == (method == "3cosadd1")


def test_it_takes_no_other_folds(toy):
    with pytest.raises(InputError, match="`fold_column` cannot apply"):
        evaluate(toy.frame, toy.pairs, dataset={"protocol": "vecto", "fold_column": "fold"})
