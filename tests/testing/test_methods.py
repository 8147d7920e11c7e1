"""`check_method` catches each kind of fault that it is there for."""

from dataclasses import dataclass

import numpy as np
import pytest

from alphaloom.formulas import evaluate, parse
from alphaloom.methods import Fit, Method, Model
from alphaloom.testing import check_method

SOUND = "Mean($close,40d) / $close"


@dataclass
class Rule(Model):
    text: str
    peek: int = 0
    on_levels: bool = False
    lookback = 40

    def predict(self, panel, days):
        scores = evaluate(parse(self.text), panel) + self.on_levels * panel.fields["close"]
        return np.roll(scores, -self.peek, axis=0)[days]

    def config(self):
        return {"text": self.text}


class Faulty(Method):
    name = "faulty"
    text: str = SOUND
    fault: str = ""

    def fit(self, dataset, run):
        text = f"{self.text} * {np.random.default_rng().uniform(1, 2)}" if self.fault == "unseeded" else self.text
        return Fit(Rule(text, peek=int(self.fault == "peeks"), on_levels=self.fault == "levels"))

    def load(self, saved, device):
        return Rule("$open / $close" if self.fault == "forgets" else saved.value("text", str))


def test_a_sound_method_passes_the_checks_that_apply():
    assert {"learns", "saves"} <= set(check_method(Faulty(), least_ic=0.03)) - {"resumes", "refits"}


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"fault": "unseeded"}, "one seed gave two models"),
        ({"fault": "peeks"}, "past scores change with the future"),
        ({"fault": "forgets"}, "changed after it was saved"),
        ({"fault": "levels"}, "a score moves"),
    ],
)
def test_a_fault_is_named(settings, problem):
    with pytest.raises(AssertionError, match=problem):
        check_method(Faulty(**settings), least_ic=None)


def test_a_method_that_learns_nothing_fails():
    with pytest.raises(AssertionError, match="test IC"):
        check_method(Faulty(text=f"-{SOUND}"))
