"""The manual's examples run, and show what it says."""

import re
from pathlib import Path

from alphaloom.formulas import OPERATORS

DOCS = Path(__file__).parents[2] / "docs"


def run(page, number):
    example = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[number]
    names = {"__name__": "__main__"}
    exec(example, names)
    return names


def test_two_fits_are_compared_and_the_better_is_backtested_after_its_training(tmp_path, monkeypatch):
    monkeypatch.setattr(OPERATORS, "_custom", {})  # its operator must not reach other tests
    monkeypatch.chdir(tmp_path)
    names = run("python.md", 0)
    assert [fit.metrics["test"]["ic"] > 0.05 for fit in names["fits"].values()] == [True, True]
    assert "Div(Range($close,20d),$close)" in map(str, names["fits"]["loom"].model.formulas)
    assert str(names["best"].model.learnt_until) == "2020-09-30"
    assert f"{names['result'].daily['date'].min():%Y-%m-%d}" == "2020-10-01"
    assert list(tmp_path.iterdir()) == []


def test_any_scores_are_judged_and_backtested():
    names = run("python.md", 1)
    assert names["figures"]["ic"] > 0.01
    assert names["result"].metrics["trades"] > 100


def test_a_refitted_model_gives_orders():
    names = run("python.md", 2)
    assert names["model"].learnt_until == names["bars"].dates[-1].item()
    assert 0.99 < names["plan"].exposures["after"]["invested"] <= 1


def test_a_method_of_ones_own_passes_the_checks_and_learns():
    assert run("methods.md", 0)["result"].metrics["test"]["ic"] > 0.01


def test_a_list_is_screened():
    sizes = run("alphapareto.md", 0)["best"]["ic"].abs()
    assert len(sizes) == 20
    assert sizes.is_monotonic_decreasing
