"""Lists come a page at a time. A cursor makes the last page as cheap as the first."""

import re
from typing import Any

from rest_framework.exceptions import NotFound
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request

from weighin.fieldwork.links import site_address


class Pages(CursorPagination):
    page_size, max_page_size = 100, 500
    page_size_query_param = "page_size"
    page_size_query_description = f"{page_size} by default, and {max_page_size} at most."
    cursor_query_description = "Follow `next` or `previous` to get one."
    invalid_cursor_message = "This cursor is not valid. Follow `next` from the first page."
    request: Request

    def get_ordering(self, request: Request, queryset: Any, view: Any) -> tuple[str, ...]:
        """Each list is ordered by one unique whole number."""
        return tuple(queryset.query.order_by)

    def decode_cursor(self, request: Request) -> Cursor | None:
        cursor = super().decode_cursor(request)
        if (
            cursor
            and cursor.position is not None
            and not re.fullmatch(r"[0-9]{1,18}", str(cursor.position))
        ):
            raise NotFound(self.invalid_cursor_message)
        return cursor

    def encode_cursor(self, cursor: Cursor) -> str:
        # Behind a proxy the request looks like plain HTTP, where a client must not send its token.
        origin = site_address(self.request.build_absolute_uri("/"))
        self.base_url = origin + self.request.get_full_path()
        return super().encode_cursor(cursor)
