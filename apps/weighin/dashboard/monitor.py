"""The Monitor page, and its list of participants."""

from django.http import HttpResponse

from weighin.dashboard.access import StudyRequest, page, study_view
from weighin.dashboard.timeline import timeline
from weighin.fieldwork import monitoring
from weighin.fieldwork.counts import count_participants
from weighin.fieldwork.exclusion import REASONS
from weighin.fieldwork.models import FLAGS, Flag, Outcome
from weighin.studies.models import Role

PER_PAGE = 50
KINDS = {
    "": "Everyone",
    "included": "Included",
    "excluded": "Excluded",
    **dict(Outcome.choices),
    **{f"flag:{name}": f"Flag: {label.lower()}" for name, label in FLAGS.items()},
}


@study_view("monitor", get=Role.VIEWER)
def monitor(request: StudyRequest) -> HttpResponse:
    study = request.study
    counts, flags = count_participants(study), monitoring.flag_counts(study)
    pages = monitoring.page_rows(study)
    return page(
        request,
        "monitor",
        counts=counts,
        outcomes=[
            (name, Outcome(name).label, count)
            for name, count in counts.outcomes.items()
            if count or name in (Outcome.COMPLETE, Outcome.IN_PROGRESS)
        ],
        quotas=[
            (name, counts.quotas[name], quota.places)
            for name, quota in study.definition.quotas.items()
        ],
        flags=flags,
        unfilled=next((count for name, _, count in flags if name == "unfilled_id"), 0),
        timeline=timeline(monitoring.curves(study)),
        pages=pages,
        most_left=max(1, *(row.left for row in pages)),
    )


@study_view("monitor", get=Role.VIEWER)
def people(request: StudyRequest) -> HttpResponse:
    text, kind, before = (request.GET.get(name, "") for name in ("q", "kind", "before"))
    found = monitoring.find_people(
        request.study, text=text, kind=kind, by_id=request.role >= Role.EDITOR
    )
    found = found.filter(number__lt=int(before[:9])) if before.isdecimal() else found
    rows = list(found.order_by("-number")[: PER_PAGE + 1])
    flags = Flag.objects.filter(participant__in=rows).values_list("participant", "name").distinct()
    marks = sorted(flags)
    listed = [
        (
            person,
            Outcome(person.status).label,
            REASONS.get(person.exclusion),
            [FLAGS.get(name, name) for owner, name in marks if owner == person.pk],
        )
        for person in rows[:PER_PAGE]
    ]
    older = rows[PER_PAGE - 1].number if len(rows) > PER_PAGE else None
    return page(request, "people", rows=listed, kinds=KINDS, kind=kind, text=text, older=older)
