"""Loom's defaults on one fold of CSI300, as whole processes: the fit, and today's list."""

from benchmarks.markets import csi300_settings
from benchmarks.project import print_results, scratch_project


def main() -> None:
    with scratch_project(csi300_settings()) as project:
        costs = {
            "fit loom": project.run("fit", "loom", "--out", "run"),
            "score": project.run("score", "run", "--out", "today.csv"),
        }
        figures = project.read("run/metrics.json")
        print(figures["search"], project.read(".cache/timings/loom.json"))
    print_results(costs, figures)


if __name__ == "__main__":
    main()
