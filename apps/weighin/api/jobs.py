"""Background work, and the files that it leaves."""

from typing import Any

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from weighin.analysis.document import FRAGMENT
from weighin.analysis.planning.jobs import PLAN
from weighin.analysis.scheduling import STUDY_ANALYSIS
from weighin.api.access import AccountView
from weighin.api.formats import ZIP
from weighin.dashboard.results import analysis_archive, analysis_file
from weighin.errors import InputError
from weighin.jobs.models import Job
from weighin.jobs.queue import jobs_of


class JobSerializer(serializers.ModelSerializer[Job]):
    study = serializers.CharField(source="study.slug", allow_null=True)
    settings = serializers.SerializerMethodField(help_text="Those of a study's analysis or plan.")
    stale = serializers.SerializerMethodField(
        help_text="Whether the study's answers or rules have changed since this analysis began."
    )

    class Meta:
        model = Job
        fields = (
            "id",
            "kind",
            "study",
            "state",
            "progress",
            "message",
            "created_at",
            "settings",
            "stale",
        )
        extra_kwargs = {
            "progress": {"help_text": "From 0 to 1."},
            "message": {"help_text": "What it is doing, or why it failed."},
        }

    def get_settings(self, job: Job) -> dict[str, Any] | None:
        if job.kind == PLAN:
            return dict(job.arguments["options"])
        # Those of other kinds are internal, and a payment's are not for viewers.
        return job.arguments if job.kind == STUDY_ANALYSIS else None

    def get_stale(self, job: Job) -> bool:
        analysed = job.study if job.kind == STUDY_ANALYSIS else None
        return analysed is not None and job.revision not in (None, analysed.revision)


def _file_names(job: Job) -> list[str]:
    stored = [name for name in job.output_names() if name != FRAGMENT]
    drawn = [name.removesuffix("svg") + "png" for name in stored if name.endswith(".svg")]
    return stored + drawn


class JobDetailSerializer(JobSerializer):
    files = serializers.SerializerMethodField(help_text="Their names, once it is done.")

    class Meta(JobSerializer.Meta):
        fields = (*JobSerializer.Meta.fields, "files")  # type: ignore[assignment]

    def get_files(self, job: Job) -> list[str]:
        return _file_names(job)


class JobView(AccountView):
    def job(self, job_id: int) -> Job:
        return get_object_or_404(jobs_of(self.user).select_related("study"), pk=job_id)


class Jobs(AccountView):
    @extend_schema(summary="List the jobs", responses=JobSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Those of your studies, and your own analyses of files. Newest first."""
        return self.paged(JobSerializer, jobs_of(self.user).select_related("study").order_by("-pk"))


class OneJob(JobView):
    @extend_schema(summary="Follow a job", responses=JobDetailSerializer)
    def get(self, request: Request, job_id: int) -> Response:
        """Ask until `state` is `done` or `failed`."""
        return Response(JobDetailSerializer(self.job(job_id)).data)


class JobFile(JobView):
    @extend_schema(summary="Download one result", responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, job_id: int, name: str) -> HttpResponse:
        """One of the job's `files`, such as `utilities.csv`."""
        if name not in _file_names(self.job(job_id)):
            raise Http404
        return analysis_file(request, job_id, name)


class JobArchive(JobView):
    @extend_schema(summary="Download all results", responses=ZIP)
    def get(self, request: Request, job_id: int) -> StreamingHttpResponse:
        """Every one of the job's `files`."""
        job = self.job(job_id)
        if job.state != Job.State.DONE:
            raise InputError(f"This job has no results. Its state is “{job.state}”.")
        return analysis_archive(request, job_id)
