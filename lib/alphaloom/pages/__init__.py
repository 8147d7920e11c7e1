"""The parts of an offline HTML page: a base template, charts, tables and cards. Users' text stays text in each."""

from alphaloom.pages.charts import Chart, Series
from alphaloom.pages.rendering import Page, render, render_fragment
from alphaloom.pages.sections import Block, Cards, Definitions, Heading, Section, Text, Verdict
from alphaloom.pages.tables import Card, Column, PageTable

__all__ = [
    "Block",
    "Card",
    "Cards",
    "Chart",
    "Column",
    "Definitions",
    "Heading",
    "Page",
    "PageTable",
    "Section",
    "Series",
    "Text",
    "Verdict",
    "render",
    "render_fragment",
]
