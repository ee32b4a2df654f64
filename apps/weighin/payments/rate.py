"""How long people took, and what that makes of their pay."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from typing import Any

import numpy as np
from django.db.models import FloatField, Func, QuerySet

from weighin.fieldwork.exclusion import real_participants
from weighin.fieldwork.models import Outcome
from weighin.studies.models import Study
from weighin.studies.readiness import minimum_hourly
from weighin.studies.recruitment import Recruitment


@dataclass(frozen=True)
class Rate:
    minutes: float
    """The median of those who completed."""
    by_platform: bool
    """Whether that is the platform's clock. Ours starts only once the consent page is answered."""
    hourly: float | None
    minimum: float | None
    top_up: Decimal | None
    """The bonus that would bring the rate up to the minimum."""


class _Seconds(Func):
    """On SQLite, Django would subtract times by calling Python for every row."""

    template = "EXTRACT(EPOCH FROM %(expressions)s)::float"
    output_field = FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(compiler, connection, template="julianday(%(expressions)s) * 86400")


def _median(values: QuerySet[Any, Any]) -> float | None:
    numbers = list(values)
    return float(np.median(numbers)) if numbers else None


def pay_rate(study: Study, source: Recruitment) -> Rate | None:
    done = real_participants(study).filter(source=source.key, outcome=Outcome.COMPLETE)
    timed = done.filter(submission__seconds__gt=0)
    theirs = _median(timed.values_list("submission__seconds", flat=True))
    seconds = theirs
    if seconds is None:
        taken = done.annotate(taken=_Seconds("last_seen_at") - _Seconds("started_at"))
        seconds = round(_median(taken.values_list("taken", flat=True)) or 0, 2)
    if not seconds:
        return None
    least, hourly, top_up = minimum_hourly(source), None, None
    if source.reward:
        hourly = float(source.reward) * 3600 / seconds
        if least and hourly < least:
            fair = Decimal(f"{least * seconds / 3600:.6f}")
            top_up = (fair - source.reward).quantize(Decimal("0.01"), ROUND_CEILING) or None
    return Rate(seconds / 60, theirs is not None, hourly, least, top_up)
