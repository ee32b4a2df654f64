"""Template filters for researchers' text."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import Any

from django.template import Library
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from weighin.steps.images import ADDRESS

register = Library()
_parser = MarkdownIt("commonmark", {"html": False}).enable("table")


def _own_image(renderer: Any, tokens: Sequence[Token], place: int, *context: Any) -> str:
    """Any other would load from another host, so it stays text."""
    image = tokens[place]
    if ADDRESS.fullmatch(str(image.attrs["src"])):
        return str(RendererHTML.image(renderer, tokens, place, *context))
    return escape(f"![{image.content}]({image.attrs['src']})")


_parser.add_render_rule("image", _own_image)


@register.filter
def markdown(text: str) -> SafeString:
    return _render(text)


@lru_cache(maxsize=1024)
def _render(text: str) -> SafeString:
    return mark_safe(str(_parser.render(text)))
