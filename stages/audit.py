import logging
from typing import Annotated, Any

import typer

from alphaloom.stages.options import Settings

logger = logging.getLogger(__name__)


def run(
    methods: Annotated[list[str] | None, typer.Argument(help="Default: the `models`.")] = None,
    settings: Settings = None,
) -> None:
    """Scramble the future and the labels, and report whether the past changed or skill remained."""
    from alphaloom.audit import audit
    from alphaloom.console import print_table
    from alphaloom.errors import InputError
    from alphaloom.methods import as_method
    from alphaloom.project import layout
    from alphaloom.project.bars import ProjectBars
    from alphaloom.stages.fitting import encoder_cache
    from alphaloom.storage.files import write_metrics

    workspace = ProjectBars(settings)
    params = workspace.params
    audited = [as_method(name, params) for name in dict.fromkeys(methods or params.models)]
    workspace.require_effect("audit METHOD" if methods else "audit", audited)
    dataset = workspace.dataset()

    rows = []
    figures: dict[str, Any] = {"data": dataset.panel.origin}
    for method in audited:
        logger.info(f"Auditing {method.name}, which takes three fits, on {dataset}")
        for finding in audit(method, dataset, params, encoder_cache(method)):
            verdict = "pass" if finding.passed else "FAIL"
            rows.append([method.name, finding.check, float(finding.found), float(finding.limit), verdict])
            result = {"found": finding.found, "limit": finding.limit, "passed": finding.passed}
            figures.setdefault(method.name, {})[finding.check] = result

    write_metrics(layout.AUDIT, figures)
    print_table(["method", "sign of a leak", "found", "limit", "verdict"], rows)
    if failed := dict.fromkeys(str(row[0]) for row in rows if row[-1] == "FAIL"):
        raise InputError(f"the audit found look-ahead in {', '.join(failed)}")
