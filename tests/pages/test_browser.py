"""Every kind of page in a real browser with no network: on a desktop, on a phone and on paper."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from ruamel.yaml import YAML

from alphaloom import api
from tests.builders import small_bars
from tests.live import desk
from tests.pages.reading import Reading
from tests.report.projects import reported, run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")]

HOSTILE = ("</SCRIPT><IMG SRC=X ONERROR=ALERT(1)>", "=1+1", '{{7*7}}%{Y}&AMP;"<B>', "W" * 120)
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 900}},
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
}
A4 = {"width": 688, "height": 1017}  # within the page's margins
PATIENCE = 120_000  # milliseconds

# What reaches past the page's right edge. On a screen, a table may scroll within its own box.
OVERFLOWING = """([width, isPrinted]) => [...document.querySelectorAll("body *:not(svg *)")]
    .filter(part => isPrinted || !part.parentElement.closest(".scroll"))
    .filter(part => part.getBoundingClientRect().right > width + 1)
    .map(part => part.outerHTML.slice(0, 80))"""
# Labels that a chart's own edge cuts, and legends that lie over its lines.
CLIPPED = """() => [...document.querySelectorAll(".chart")].flatMap(chart => {
    const frame = chart.querySelector("svg").getBoundingClientRect();
    const plot = chart.querySelector(".nsewdrag").getBoundingClientRect();
    const cut = [...chart.querySelectorAll(".xtick text, .ytick text, .legendtext")].filter(label => {
        const box = label.getBoundingClientRect();
        return box.width && (box.left < frame.left - 2 || box.right > frame.right + 2 || box.bottom > frame.bottom + 2);
    });
    const covering = [...chart.querySelectorAll(".legendtext")].filter(
        label => label.getBoundingClientRect().bottom > plot.top + 2);
    return [...cut, ...covering].map(label => `${chart.previousElementSibling.textContent}: ${label.textContent}`);
})"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A market-neutral account of hostile symbols and sectors, whose tuning has a winner and a failed trial."""
    folder, bars = tmp_path_factory.mktemp("project"), small_bars()
    symbols = {old: HOSTILE[n % 4] + str(n) for n, old in enumerate(bars["symbol"].unique())}
    sectors = {"symbol": list(symbols.values()), "sector": [HOSTILE[n // 20] for n in range(len(symbols))]}
    pd.DataFrame(sectors).to_parquet(folder / "sectors.parquet")
    return reported(
        folder,
        bars.assign(symbol=bars["symbol"].map(symbols)),
        data__sectors="sectors.parquet",
        models=["random", "alpha158"],
        live__model="random_tuned",
        discover__formulas=3,
        tune__trials=3,
        tune__prune=False,
        tune__space={"discover": {"formulas": [200], "l1": [0.005, 9]}},
        backtest__market_neutral=True,
    )


@pytest.fixture(scope="module")
def report(project):
    return project / "metrics/report.html"


@pytest.fixture(scope="module")
def study(project):
    """Two folds of a long-only account, in which one method fails."""
    plan = {
        "methods": {
            "alpha158": None,
            HOSTILE[0]: {"method": "random"},
            "broken": {"method": "random", "set": {"discover.l1": 9}},
        },
        "walk_forward": {"train_from": "2018-01-01", "test_from": "2020-01-01", "count": 2, "test_months": 4},
        "set": {"backtest.market_neutral": False, "discover.formulas": 100},
    }
    (project / "studies").mkdir()
    YAML().dump(plan, project / "studies/walk.yaml")
    run(project, "study", "walk", fails=True)
    return project / "metrics/studies/walk/report.html"


@pytest.fixture(scope="module")
def tear_sheet(project):
    bars = api.load_bars(project / "bars.parquet", sectors=project / "sectors.parquet")
    formulas = {HOSTILE[0]: "-$close / Mean($close,40d)", HOSTILE[2]: "$volume / Mean($volume,20d)"}
    api.analyze(formulas, bars, against=["$volume > 3"]).save(project / "sheet")
    return project / "sheet/report.html"


@pytest.fixture
def monitor(cli):
    bars = desk.a_shares()
    desk.start_project(cli, bars, desk.THURSDAY, live={"max_gap": 1})
    for day in (desk.FRIDAY, desk.MONDAY, desk.TUESDAY):
        desk.deliver(bars, day)
        desk.order(cli, day)
    cli("monitor")
    return Path("metrics/monitor/report.html").resolve()


@contextmanager
def opened(browser, path, screen):
    """The page, which must log nothing, run no user's text and ask for nothing while it is open."""
    faults = []
    with browser.new_context(offline=True, **SCREENS[screen]) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        yield page
    assert faults == []


def figure(page, title):
    return page.locator("figure").filter(has=page.get_by_role("heading", name=title, exact=True)).first


def cell(page, title, row, column):
    table = figure(page, title)
    place = table.locator("th").all_text_contents().index(column)
    line = table.locator("tr").filter(has=page.get_by_role("cell", name=row, exact=True))
    return " ".join(line.locator("td").nth(place).inner_text().split())


def hovered(page, title, bar, screen):
    """The label that comes up over a bar, by the mouse or by a finger."""
    chart = figure(page, title)
    chart.scroll_into_view_if_needed()
    box, plot = chart.locator(".point").nth(bar).bounding_box(), chart.locator(".nsewdrag").bounding_box()
    point = page.touchscreen.tap if screen == "phone" else page.mouse.move
    point(box["x"] + box["width"] / 2, plot["y"] + plot["height"] / 2)
    return chart.locator(".hoverlayer")


def assert_fits(page, width, is_printed=False):
    assert page.evaluate(OVERFLOWING, [width, is_printed]) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(CLIPPED) == []


def assert_prints(page):
    """No column is lost: nothing scrolls on paper, so each must lie within the sheet."""
    columns = page.locator("th:visible").count()
    page.set_viewport_size(A4)
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert_fits(page, A4["width"], is_printed=True)
    assert page.locator("th:visible").count() == columns
    assert page.pdf(prefer_css_page_size=True).startswith(b"%PDF")


HOVERS = {
    "report": ("IC by horizon", 4, ("Predictive power", "random_tuned", "Test IC")),
    "study": ("Excess return by capital", 1, ("Capacity", "100,000,000", "Excess return")),
    "tear_sheet": None,
    "monitor": None,
}


@pytest.mark.parametrize("kind", HOVERS)
def test_a_page_is_drawn_whole_on_a_desktop_a_phone_and_paper(browser, request, kind):
    path = request.getfixturevalue(kind)
    assert path.stat().st_size < 8e6
    for screen, device in SCREENS.items():
        with opened(browser, path, screen) as page:
            assert page.locator(".chart:has(.trace, .hm)").count() == page.locator(".chart").count() > 0
            assert page.locator("img, b").count() == 0
            assert_fits(page, device["viewport"]["width"])
            if HOVERS[kind]:
                title, bar, place = HOVERS[kind]
                value = cell(page, *place)
                expect(hovered(page, title, bar, screen)).to_contain_text(value, timeout=PATIENCE)
            if screen == "desktop":
                assert_prints(page)


def test_the_report_has_its_winner_failure_and_hostile_text(report):
    page = Reading(report)
    assert "the model random_tuned" in page.conclusion
    assert "its benchmark is cash" in page.conclusion
    trials = page.tables["Trials of random"]
    assert sorted(trials["State"]) == ["failed", "finished", "finished"]
    assert "beat the untuned run" in page.captions["Trials of random"]
    (holdings,) = (rows for title, rows in page.tables.items() if title.startswith("Holdings on"))
    assert {symbol.rstrip("0123456789") for symbol in holdings.index} == {text.rstrip("1") for text in HOSTILE}
    assert set(holdings["Sector"].str.upper()) == set(HOSTILE)
    assert holdings["Weight"].str.startswith("-").any()


def test_a_studys_page_agrees_with_its_tables(study):
    page, runs = Reading(study), pd.read_csv(study.with_name("runs.csv"))
    assert "2 of 6 runs failed" in page.text
    best = runs.loc[runs.groupby("fold")["valid_ic"].idxmax()].set_index("fold")
    chosen = page.tables["What each fold chose"]
    assert chosen["Chosen"].to_dict() == best["method"].to_dict()
    for fold, row in best.iterrows():
        assert chosen.loc[fold, "Test IC"].split()[0] == f"{row['test_ic']:z.3f}"
    assert page.line("Test IC by fold", "alpha158").tolist() == pytest.approx(
        runs.query("method == 'alpha158'")["test_ic"].tolist(), abs=1e-5
    )
    assert page.tables["Capacity"].loc["100,000,000", "Excess return"] == page.cards["Excess return"]


def test_a_line_zooms_and_gives_its_values_and_a_table_is_searched_and_sorted(browser, report):
    with opened(browser, report, "desktop") as page:
        chart = figure(page, "Excess return")
        chart.scroll_into_view_if_needed()
        plot = chart.locator(".nsewdrag").bounding_box()
        left, right, middle = plot["x"], plot["x"] + plot["width"], plot["y"] + plot["height"] / 2
        page.mouse.move(right - 1, middle)
        total = cell(page, "Excess return by month", "2020", "Total")
        label = chart.locator(".hoverlayer")
        expect(label).to_contain_text(total.lstrip("+-"), timeout=PATIENCE)

        ticks = chart.locator(".xaxislayer-above")
        before = ticks.text_content()
        page.mouse.move(left + 100, middle)
        page.mouse.down()
        page.mouse.move(left + 300, middle, steps=3)
        page.mouse.up()
        expect(ticks).not_to_have_text(before, timeout=PATIENCE)

        sectors = figure(page, "The largest sector bets").locator(".ytick text").all_text_contents()
        assert {sector[:13].upper() for sector in sectors} == {text[:13] for text in HOSTILE}

        holdings = page.locator("figure", has_text="Holdings on")
        holdings.get_by_role("searchbox").fill("onerror")
        holdings.get_by_role("button", name="Weight").click()
        rows = [row.split("\t") for row in holdings.locator("tbody tr:visible").all_inner_texts()]
        assert all(HOSTILE[0] in "".join(row).upper() for row in rows)
        weights = [float(row[2].strip("%")) for row in rows]
        assert len(weights) > 1
        assert weights == sorted(weights, reverse=True)
