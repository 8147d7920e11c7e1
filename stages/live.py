import logging
import os
from typing import Annotated

import typer

from alphaloom.stages.options import Settings

logger = logging.getLogger(__name__)


def run(
    until: Annotated[str | None, typer.Option(help="Make the version of an earlier day, for a replay.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Refit although the schedule doesn't ask for it.")] = False,
    settings: Settings = None,
) -> None:
    """Refit the chosen model through the newest bar, if that is due, and keep it as data/models/live."""
    from alphaloom.live.versions import last_whole_day
    from alphaloom.methods.ranking import day_of
    from alphaloom.project import daily, layout, models
    from alphaloom.project.bars import BarsInUse
    from alphaloom.project.workspace import Workspace

    workspace = Workspace(settings, "live")
    params = workspace.params
    source = daily.chosen_source(params)
    if layout.WHOLE_FEATURES.exists():  # a machine that only trades needs no features
        models.require_fresh_model(models.chosen_model(params))
    # By hand it reads the input files as they are now, so new bars need no other stage.
    panel = (
        workspace.whole_features().panel
        if "DVC_STAGE" in os.environ
        else BarsInUse("live", None, None, settings).panel()
    )
    newest = last_whole_day(panel, len(panel.dates) - 1)
    asked = day_of(panel, until)
    day = last_whole_day(panel, asked)
    if day < asked:
        logger.warning(f"The bars after {panel.dates[day]} are partly delivered or have no member, and are left out.")

    versions = daily.JOURNAL.versions
    with daily.JOURNAL.locked():
        versions.adopt(layout.LIVE_MODEL)
        version, is_new = versions.current(
            source, panel, day, params.live.refit, params.device, layout.CHECKPOINTS, force
        )
        (versions.newest(source.checksum, panel.dates[newest]) or version).copy_to(layout.LIVE_MODEL)
    if is_new:
        print(f"{source.name} has learnt until {version.card.learnt_until}. This version is kept in {version.path}.")
    else:
        print(f"{source.name} has learnt until {version.card.learnt_until}, and no {params.live.refit} refit is due.")
