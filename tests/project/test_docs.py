import re
from pathlib import Path

from alphaloom.formulas import OPERATORS
from alphaloom.methods import METHODS

ROOT = Path(__file__).parents[2]


def test_the_manual_lists_every_operator_and_method():
    formulas, *methods = ((ROOT / "docs" / f"{name}.md").read_text() for name in ("formulas", "pipeline", "baselines"))
    assert [op.name for op in OPERATORS.values() if f"| `{op.usage}` | {op.meaning} |" not in formulas] == []
    assert [name for name in METHODS if f"| `{name}` |" not in "".join(methods)] == []


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
