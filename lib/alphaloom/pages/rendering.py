"""Templates into pages. A page holds its styles, scripts and data, and its policy forbids it to load or run more."""

import base64
import hashlib
import html
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2


@dataclass(frozen=True)
class Page:
    """A whole HTML document. A notebook shows it in a frame."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width:100%;height:900px;border:0" title="Alphaloom"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def render(template: str, **context: Any) -> Page:
    """The page of a template that extends `pages/base.html.jinja`. Its path starts at the `alphaloom` package."""
    return Page(render_fragment(template, **context, **_assets()))


def render_fragment(template: str, **context: Any) -> str:
    """The text of any template, with all that it is given escaped."""
    return _environment().get_template(template).render(context)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("alphaloom", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


@cache
def _assets() -> dict[str, Any]:
    from plotly.offline import get_plotlyjs

    own = files("alphaloom.pages")
    scripts = [get_plotlyjs(), (own / "page.js").read_text("utf-8")]
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    return {"style": (own / "page.css").read_text("utf-8"), "scripts": scripts, "script_hashes": hashes}
