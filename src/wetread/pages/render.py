"""Templates to text. Everything is escaped, and a page loads nothing from outside itself."""

import base64
import hashlib
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from wetread import __version__
from wetread.pages.details import details_in_words
from wetread.pages.wording import counted


@cache
def environment() -> Environment:
    # An offline page holds its styles and its script, which the reading room serves as files.
    folders = [PackageLoader("wetread.pages", name) for name in ("templates", "static")]
    templates = Environment(
        loader=ChoiceLoader(folders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"version": __version__, "script_hash": _script_hash}
    templates.filters |= {"counted": counted, "details_in_words": details_in_words}
    return templates


def render(template: str, **context: object) -> str:
    return environment().get_template(template).render(context)


def _script_hash(template: str) -> str:
    """Lets a page's content security policy allow this one inline script and no other."""
    digest = hashlib.sha256(render(template).encode()).digest()
    return f"sha256-{base64.b64encode(digest).decode()}"


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
