"""Read-only views of studies and jobs, for signed-in researchers and the dashboard's scripts."""

from dataclasses import asdict
from typing import cast

from django.contrib.auth.models import User
from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from weighin.analysis.scheduling import latest_analysis
from weighin.fieldwork.counts import count_participants
from weighin.jobs.queue import jobs_of
from weighin.studies.team import studies_of


@api_view()
def study(request: Request, slug: str) -> Response:
    found = get_object_or_404(studies_of(cast(User, request.user)), slug=slug)
    latest = latest_analysis(found)
    about = {"slug": slug, "state": found.state, "analysis": latest and latest.pk}
    return Response(about | asdict(count_participants(found)) | {"quotas": None})


@api_view()
def job(request: Request, job_id: int) -> Response:
    found = get_object_or_404(jobs_of(cast(User, request.user)), pk=job_id)
    return Response(
        {name: getattr(found, name) for name in ("kind", "state", "progress", "message")}
    )


urlpatterns = [
    path("studies/<slug:slug>/", study, name="api-study"),
    path("jobs/<int:job_id>/", job, name="api-job"),
]
