"""Plain SQL, for what every participant's request runs.

Building these statements through the ORM takes longer than running them.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import connection


def rows_of(statement: str, values: Sequence[Any] | Mapping[str, Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall())
