"""The live model: the chosen one, refitted through the newest bar on a schedule, with every version kept.

A version is a folder with a saved model, its `live.json`, and a digest of the bars that it learnt from. Each is
refitted from the chosen model itself, so it depends on no version before it.
"""

import filecmp
import logging
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np

from alphaloom.errors import InputError
from alphaloom.live.expectation import Expectation, held_out_expectations
from alphaloom.live.revisions import Digest, Marks
from alphaloom.market import Dataset, Panel, Split
from alphaloom.market.levels import Anchors
from alphaloom.market.period_starts import starts_period
from alphaloom.methods import Checkpoints, Method, Model, load_model, refit_model
from alphaloom.methods.ranking import partial_delivery
from alphaloom.methods.registry import method_of
from alphaloom.params import LabelParams
from alphaloom.params.kinds import Section
from alphaloom.storage.files import read_json, reading, replacing, write_json
from alphaloom.storage.hashing import content_hash, file_hash

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
CARD = "live.json"
_DIGEST = "bars.npz"
_POOL = "pool.json"
_WHAT = "the output of `alphaloom live`"
# A revision of more than this share of the stocks doesn't wait for the schedule.
_MOST_REVISED = 0.1


class Card(Section):
    """What the daily job knows of a model, besides how to score with it.

    `source` is a hash of the research model, which all its versions share, and `checksum` one of this version's files.
    `skill` is that of validation, and `expectations` are of the research model's held-out days.
    """

    name: str
    learnt_until: date | None
    label: LabelParams = LabelParams()
    source: str | None = None
    checksum: str | None = None
    skill: dict[str, float] | None = None
    expectations: tuple[Expectation, ...] = ()

    @classmethod
    def of(cls, model: Model) -> Self:
        """Of a model that is no version."""
        about = model.provenance
        return cls(name=about.method or "model", learnt_until=about.learnt_until, label=about.label or LabelParams())

    def age(self, today: np.datetime64) -> int:
        """In calendar days. It is negative for a day that the model knows the future of."""
        if self.learnt_until is None:
            raise InputError("the model doesn't record how old it is: fit it once more")
        return (today.astype(date) - self.learnt_until).days

    def is_due(self, today: np.datetime64, every: str) -> bool:
        """Whether a later period of the schedule has begun since it was fitted."""
        dates = np.array([self.learnt_until, today], "datetime64[D]")
        return self.age(today) > 0 and bool(starts_period(dates, every)[0])


@dataclass(frozen=True)
class Version:
    """A live model on disk."""

    path: Path
    card: Card

    @classmethod
    def open(cls, path: Path) -> Self:
        if not (path / CARD).is_file():
            raise InputError(f"{path} holds no live model: run `dvc repro`, or `alphaloom live`")
        content = read_json(path / CARD, _WHAT, FORMAT_VERSION)
        with reading(path / CARD, _WHAT):
            return cls(path, Card.model_validate(content["model"]))

    @property
    def is_whole(self) -> bool:
        return self.card.checksum == _checksum(self.path)

    def copy_to(self, path: Path) -> None:
        """Make `path` a copy of it, unless it is one."""
        names = sorted(file.name for file in self.path.iterdir())
        if path.is_dir() and filecmp.cmpfiles(self.path, path, names, shallow=False)[0] == names:
            return
        with replacing(path) as draft:
            shutil.copytree(self.path, draft, copy_function=shutil.copyfile)


@dataclass(frozen=True)
class Source:
    """The research model that the versions are refitted from: its name, file, hash, and skill on validation."""

    name: str
    path: Path
    checksum: str
    skill: Mapping[str, float] | None


class Versions:
    """A folder of versions, to which new ones are only added."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def newest(self, source: str | None, until: np.datetime64) -> Version | None:
        """The version of that research model that had learnt the most by a day. Of equals, the last made."""
        for path in sorted(self._paths(), key=lambda path: path.name.split("_")[::-1], reverse=True):
            if path.name.partition("_")[2] <= str(until) and (version := Version.open(path)).card.source == source:
                if version.is_whole:
                    return version
                logger.warning(f"{path} is damaged, and is passed over.")
        return None

    def adopt(self, path: Path) -> None:
        """Keep a live model that came from elsewhere, as by `dvc pull`."""
        if not (path / CARD).is_file():
            return
        version = Version.open(path)
        twins = self.folder.glob(f"[0-9]*_{version.card.learnt_until}")
        if version.is_whole and all(Version.open(twin).card.checksum != version.card.checksum for twin in twins):
            version.copy_to(self._next_path(version.card.learnt_until))

    def current(
        self, source: Source, panel: Panel, day: int, every: str, device: str, checkpoints: Path, force: bool = False
    ) -> tuple[Version, bool]:
        """The version for a day of the bars, and whether it is new: if none was of this period, or by `force`."""
        today, marks = panel.dates[day], Marks(panel)
        earlier = self.newest(source.checksum, today)
        if earlier and not (force or earlier.card.is_due(today, every) or _is_much_revised(earlier, marks)):
            return earlier, False

        research = load_model(source.path, device)
        if research.learnt_until is None:
            raise InputError(f"{source.path} doesn't record how old it is: fit it once more")
        if research.learnt_until > today.item():
            raise InputError(f"{source.name} has learnt until {research.learnt_until}, so it can't go back to {today}")
        can_refit = _can_refit(research)
        if not can_refit:
            logger.warning(f"{source.name} can't be refitted, so the live model is a copy of it, and ages with it.")
            if earlier:
                return earlier, False
        digest = marks.digest(day + 1)
        saved = Checkpoints(checkpoints / content_hash("live", source.checksum, digest.checksum, device))
        model = refit_model(research, _to_learn_from(research, panel, day), device, saved) if can_refit else research
        # They are measured once, or else a signal that has died would lower what is expected of it.
        expectations = (earlier and earlier.card.expectations) or held_out_expectations(research, panel, day + 1)
        facts = {
            "name": source.name,
            "source": source.checksum,
            "skill": source.skill,
            "expectations": tuple(expectations),
        }
        version = self._add(model, digest, Card.of(model).model_copy(update=facts))
        saved.clear()
        return version, True

    def _add(self, model: Model, digest: Digest, card: Card) -> Version:
        path = self._next_path(card.learnt_until)
        with replacing(path) as draft:
            model.save(draft / _POOL if model.file_name == _POOL else draft)
            digest.save(draft / _DIGEST)
            card = card.model_copy(update={"checksum": _checksum(draft)})
            write_json(draft / CARD, {"format_version": FORMAT_VERSION, "model": card.model_dump(mode="json")})
        return Version(path, card)

    def _paths(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9][0-9][0-9][0-9][0-9]_????-??-??"))

    def _next_path(self, learnt_until: date | None) -> Path:
        number = max((int(path.name.partition("_")[0]) for path in self._paths()), default=0) + 1
        return self.folder / f"{number:05d}_{learnt_until}"


def last_whole_day(panel: Panel, day: int) -> int:
    """That day, or the last before it that has members and is wholly delivered."""
    while day > 0 and (not panel.universe[day].any() or partial_delivery(panel, day)):
        day -= 1
    return day


def _to_learn_from(model: Model, panel: Panel, day: int) -> Dataset:
    """From the model's own first day. No label reaches past `day`, so it learns through the newest that has matured."""
    last = panel.dates[day].item()
    first = panel.dates[panel.days_between(model.provenance.learnt_from, last).start].item()
    label = model.provenance.label or LabelParams()
    return Dataset.labelled(panel, Split({"train": (first, last)}), label, Anchors.of(panel, last))


def _can_refit(model: Model) -> bool:
    if model.provenance.release is None:
        return False
    return type(model.fitted_by or method_of(model.provenance)).refit is not Method.refit


def _is_much_revised(version: Version, marks: Marks) -> bool:
    digest = Digest.load(version.path / _DIGEST)
    revision = marks.revision_since(digest)
    is_much = len(revision.symbols) > _MOST_REVISED * len(digest.symbols)
    if is_much:
        logger.warning(f"{revision}, so the model is refitted ahead of its schedule.")
    return is_much


def _checksum(folder: Path) -> str:
    """Of the model's own files."""
    files = (path for path in folder.iterdir() if path.name not in (CARD, _DIGEST) and not path.name.startswith("."))
    return content_hash({path.name: file_hash(path) for path in files})
