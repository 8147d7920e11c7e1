from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Write the tables and the HTML report."""
    from alphaloom.project.reporting import report_stage
    from alphaloom.project.workspace import Workspace

    report_stage(Workspace(settings, "report"))
