"""The templates that hold the report's words and layout."""

from functools import cache
from typing import Any

from hayrick.generators.registry import BENCHMARKS
from hayrick.schemas.lengths import length_label
from hayrick.system.terminal import table


@cache
def macro(template: str, name: str) -> Any:
    """A macro of a template, as a function that returns text."""
    import jinja2

    from hayrick.cards.rendering import as_text

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hayrick.scoring.report"),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["benchmarks"] = BENCHMARKS
    environment.filters |= {
        "label": length_label,
        "table": table,
        "markdown": as_text,
        "number": "{:,.0f}".format,
    }
    return getattr(environment.get_template(template).module, name)
