"""The parts of an offline HTML page: a base template, charts, tables and cards. Users' text stays text in each."""

from alphaloom.pages.charts import Chart, Series
from alphaloom.pages.rendering import Page, render, render_fragment
from alphaloom.pages.tables import Card, Column, PageTable

__all__ = ["Card", "Chart", "Column", "Page", "PageTable", "Series", "render", "render_fragment"]
