import threading

import pytest

from alphaloom.compute import threads
from alphaloom.compute.threads import alongside


@pytest.mark.parametrize("count", [1, 2])
def test_both_jobs_run_once_and_the_main_one_in_the_calling_thread(monkeypatch, count):
    monkeypatch.setattr(threads, "_limit", count)
    others = []
    assert alongside(threading.get_ident, lambda: others.append(1)) == threading.get_ident()
    assert others == [1]


@pytest.mark.parametrize("count", [1, 2])
def test_an_error_in_either_job_reaches_the_caller(monkeypatch, count):
    monkeypatch.setattr(threads, "_limit", count)
    for jobs in ([lambda: 1 / 0, int], [int, lambda: 1 / 0]):
        with pytest.raises(ZeroDivisionError):
            alongside(*jobs)
