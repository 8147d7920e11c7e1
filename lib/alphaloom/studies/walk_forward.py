"""Splits that move through time. Each window's labels stay inside it, so every fold is purged."""

from datetime import date, timedelta
from typing import Self

from dateutil.relativedelta import relativedelta
from pydantic import model_validator

from alphaloom.params import SplitParams
from alphaloom.params.kinds import Count, Day, Section

_DAY = timedelta(1)


class WalkForward(Section):
    """Folds whose test windows follow one another from `test_from`. `train_months` caps their growing training."""

    train_from: Day
    test_from: Day
    count: Count
    test_months: Count = 12
    valid_months: Count = 12
    train_months: Count | None = None

    @model_validator(mode="after")
    def _leaves_room_to_train(self) -> Self:
        if self.train_from >= self._months_on(-self.valid_months):
            raise ValueError("should leave days to train on before the first validation window")
        return self

    def splits(self) -> dict[str, SplitParams]:
        """The folds, named by the month in which the test window starts."""
        folds = {}
        for test in range(0, self.count * self.test_months, self.test_months):
            valid = test - self.valid_months
            train_from = self._months_on(valid - self.train_months) if self.train_months else self.train_from
            folds[f"{self._months_on(test):%Y-%m}"] = SplitParams(
                train=(max(train_from, self.train_from), self._months_on(valid) - _DAY),
                valid=(self._months_on(valid), self._months_on(test) - _DAY),
                test=(self._months_on(test), self._months_on(test + self.test_months) - _DAY),
            )
        return folds

    def _months_on(self, months: int) -> date:
        return self.test_from + relativedelta(months=months)
