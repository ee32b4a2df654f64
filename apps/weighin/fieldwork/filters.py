"""Template filters for researchers' text."""

from functools import lru_cache

from django.template import Library
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

register = Library()
# Raw HTML stays text, and images are off because they would load from another host.
_parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@register.filter
def markdown(text: str) -> SafeString:
    return _render(text)


@lru_cache(maxsize=1024)
def _render(text: str) -> SafeString:
    return mark_safe(str(_parser.render(text)))
