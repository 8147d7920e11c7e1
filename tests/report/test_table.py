import pandas as pd

from alphaloom.report.table import ReportTable

FRAME = pd.DataFrame(
    {"formula": ["=A|<b>$x_1\\%"], "test_ic": [0.0512], "test_ic_margin": [0.03], "annual_return": [0.1234]}
)


def test_users_text_stays_text_in_every_format(tmp_path):
    ReportTable("pool", "Pool", FRAME).save(tmp_path)
    assert (tmp_path / "pool.csv").read_text().splitlines()[1] == "'=A|<b>$x_1\\%,0.0512,0.03,0.1234"
    assert r"| =A\|\<b\>\$x\_1\\% | 0.051 ± 0.030 | 12.3% |" in (tmp_path / "pool.md").read_text()
    latex = (tmp_path / "pool.tex").read_text()
    assert r"=A\textbar{}\textless{}b\textgreater{}\$x\_1\textbackslash{}\% & 0.051 $\pm$ 0.030 & 12.3\% \\" in latex
