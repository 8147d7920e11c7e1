"""Workers on this machine."""

import os
import shutil
import signal
import tempfile
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import LifoQueue

import loky

from alphaloom.compute.sharing import WORKER_NUMBER
from alphaloom.market import Panel
from alphaloom.workers.jobs import Failure, Job, Parcel, attempt


class Processes:
    """Local worker processes. Each is a pool of one, so that a run that is killed takes no other with it."""

    def __init__(self, count: int) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="alphaloom-"))
        self._waiters = ThreadPoolExecutor(count)
        self._pools: dict[int, loky.ProcessPoolExecutor] = {}
        self._idle: LifoQueue[int] = LifoQueue()
        for number in reversed(range(count)):
            self._idle.put(number)

    def share(self, panel: Panel) -> Path:
        """Store a panel for the workers. They map the same files, so it is in memory once."""
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        panel.save(folder)
        return folder

    def submit(self, shared: Path, job: Job, checkpoints: Path) -> Future[bytes | Failure]:
        return self._waiters.submit(self._run, shared, Parcel.of(job, checkpoints))

    def close(self) -> None:
        self._waiters.shutdown(wait=False, cancel_futures=True)
        for pool in list(self._pools.values()):
            pool.shutdown(kill_workers=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _run(self, shared: Path, parcel: Parcel) -> bytes | Failure:
        number = self._idle.get()
        try:
            if number not in self._pools:
                self._pools[number] = loky.ProcessPoolExecutor(
                    1, initializer=_start, initargs=(os.getpid(), self._folder), env={WORKER_NUMBER: str(number)}
                )
            return self._pools[number].submit(_attempt, shared, parcel).result()
        except loky.BrokenProcessPool:
            del self._pools[number]
            return Failure("its process died; if memory ran out, lower the workers param")
        finally:
            self._idle.put(number)


def _start(parent: int, folder: Path) -> None:
    """Leave Ctrl-C to the parent. If the parent is killed, tidy up and follow it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _attempt(shared: Path, parcel: Parcel) -> bytes | Failure:
    return attempt(Panel.load(shared), parcel)
