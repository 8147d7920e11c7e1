"""Splits that move through time. Each window's labels stay inside it, so every fold is purged."""

from datetime import date, timedelta
from typing import Self

from dateutil.relativedelta import relativedelta
from pydantic import model_validator

from alphaloom.market import Dataset, Split
from alphaloom.params import SplitParams
from alphaloom.params.kinds import Count, Day, Section
from alphaloom.runtime.errors import InputError

_DAY = timedelta(1)


class WalkForward(Section):
    """Test windows follow one another from `test_from`. Training grows, unless `train_months` caps it."""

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
        """Named by the month in which the test window starts."""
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


def inner_folds(dataset: Dataset, count: int) -> list[Split]:
    """The dataset's own train and validation, then earlier validation windows of that length, carved from train."""
    dates, train, valid = dataset.panel.dates, dataset.days("train"), dataset.days("valid")
    length, folds = valid.stop - valid.start, [dataset.split.without_test()]
    for stop in range(train.stop, train.stop - (count - 1) * length, -length):
        start = stop - length
        if start - train.start < length:
            raise InputError(f"tune.folds is {count}, but split.train has room for only {len(folds)}")
        windows = {"train": (train.start, start), "valid": (start, stop)}
        folds.append(Split({name: (dates[a].item(), dates[b - 1].item()) for name, (a, b) in windows.items()}))
    return folds
