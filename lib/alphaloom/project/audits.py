"""The `audit` command."""

import logging
from collections.abc import Sequence
from typing import Any

from alphaloom.audit import audit
from alphaloom.console import print_table
from alphaloom.errors import InputError
from alphaloom.methods import method_class
from alphaloom.project import layout
from alphaloom.project.workspace import Workspace
from alphaloom.storage.files import write_metrics

logger = logging.getLogger(__name__)


def audited_methods(methods: Sequence[str]) -> list[str]:
    """Those that were named, or else the pipeline's."""
    methods = list(dict.fromkeys(methods or [name for name in layout.MODELS if not name.endswith(layout.TUNED)]))
    for method in methods:
        method_class(method)
    return methods


def audit_stage(methods: Sequence[str], workspace: Workspace) -> None:
    dataset, rows = workspace.dataset(), []
    figures: dict[str, Any] = {"data": dataset.panel.origin}
    for method in methods:
        logger.info(f"Auditing {method}, which takes three fits, on {dataset}")
        for finding in audit(method, dataset, workspace.params, layout.ENCODER):
            verdict = "pass" if finding.passed else "FAIL"
            rows.append([method, finding.check, float(finding.found), float(finding.limit), verdict])
            result = {"found": finding.found, "limit": finding.limit, "passed": finding.passed}
            figures.setdefault(method, {})[finding.check] = result
    write_metrics(layout.AUDIT, figures)
    print_table(["method", "sign of a leak", "found", "limit", "verdict"], rows)
    if failed := dict.fromkeys(str(row[0]) for row in rows if row[-1] == "FAIL"):
        raise InputError(f"the audit found look-ahead in {', '.join(failed)}")
