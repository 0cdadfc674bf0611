"""Templates, and how values read in them. Everything is escaped unless it is the package's own file."""

import re
from base64 import b64encode
from datetime import datetime
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from newsgraph.records import to_json

STATIC = Path(__file__).with_name("static")
CHART_SCRIPTS = ("vendor/echarts/echarts.min.js", "vendor/d3-hierarchy/d3-hierarchy.min.js", "drawing.js", "charts.js")

_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60))


def render(template: str, **values: Any) -> str:
    """A page that the server sends."""
    return _environment().get_template(template).render({"standalone": False, "scripts": CHART_SCRIPTS} | values)


def render_standalone(template: str, **values: Any) -> str:
    """A page that needs no server: its own scripts and styles are inside, and nothing else may run or load."""
    style = _read("style.css")
    script = "\n;".join(map(_read, CHART_SCRIPTS))
    policy = (
        "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; "
        f"style-src {_hash_source(style)}; script-src {_hash_source(script)}"
    )
    inline = {"style": Markup(style), "script": Markup(script)}
    return render(template, standalone=True, policy=policy, inline=inline, **values)


def _hash_source(text: str) -> str:
    """How a content security policy allows this very text."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("newsgraph.explorer"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_function"] = lambda value, **_options: to_json(value)
    environment.filters |= {"number": _number, "duration": _duration, "time": _time, "words": _words}
    environment.tests |= {"web_address": _is_web_address, "time": lambda value: isinstance(value, datetime)}
    environment.globals["address"] = _address
    return environment


def _address(path: str, **query: Any) -> str:
    return f"/{path}?{urlencode({name: value for name, value in query.items() if value})}".rstrip("?")


def _is_web_address(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(r"https?://\S+", value, re.IGNORECASE) is not None


def _number(value: float) -> str:
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:.2f}"


def _duration(seconds: float) -> str:
    unit, length = next(((unit, length) for unit, length in _UNITS if seconds >= 1.5 * length), ("s", 1))
    return f"{seconds / length:,.0f}\N{NO-BREAK SPACE}{unit}"


def _time(value: datetime) -> str:
    return f"{value:%Y-%m-%d %H:%M} UTC"


def _words(name: str) -> str:
    return name.replace("_", " ").replace("-", " ").capitalize()
