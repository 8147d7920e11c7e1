"""A page's figures, read back from its HTML as a reader sees them."""

import html
import json
import re
from pathlib import Path

import pandas as pd


def _text(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


class Reading:
    """`tables` hold text and are indexed by their first column. Of blocks with one title, the first is kept."""

    def __init__(self, path):
        body = Path(path).read_text("utf-8").partition("<body>")[2].partition("<script>")[0]
        self.text = _text(re.sub(r"<script.*?</script>", "", body))
        self.conclusion = _text(re.search(r'<div class="conclusion">(.*?)</div>', body, re.S)[1])
        self.sections = [_text(title) for title in re.findall(r"<h2>(.*?)</h2>", body)]
        cards = re.findall(r'<div class="card">(.*?)<strong>(.*?)</strong>', body)
        self.cards = {_text(title): _text(value) for title, value in reversed(cards)}
        self.facts = {_text(name): _text(fact) for name, fact in re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", body)}
        self.tables, self.charts, self.captions = {}, {}, {}
        for block in reversed(re.findall(r"<figure.*?</figure>", body, re.S)):
            title = _text(re.search(r"<h3>(.*?)</h3>", block)[1])
            self.captions[title] = _text(block.partition("<figcaption>")[2])
            if figure := re.search(r'<script type="application/json">(.*?)</script>', block):
                self.charts[title] = json.loads(figure[1])
            else:
                rows = re.findall(r"<tr.*?</tr>", block, re.S)
                header, *cells = (list(map(_text, re.findall(r"<t[hd][ >].*?</t[hd]>", row, re.S))) for row in rows)
                self.tables[title] = pd.DataFrame(cells, columns=header).set_index(header[0])

    def trace(self, title, name=None):
        return next(trace for trace in self.charts[title]["data"] if name in (None, trace["name"]))

    def line(self, title, name=None):
        trace = self.trace(title, name)
        return pd.Series(trace["y"], trace["x"], float)

    def bars(self, title, name=None):
        """What hovering over each bar shows."""
        trace = self.trace(title, name)
        return dict(zip(trace["x"], trace["customdata"], strict=True))


def number(text):
    """The first figure of a cell."""
    figure = text.split()[0].replace(",", "")
    return float(figure[:-1]) / 100 if figure.endswith("%") else float(figure)
