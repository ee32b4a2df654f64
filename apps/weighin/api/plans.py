"""How many people to recruit. Each plan is a job."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from weighin.analysis.planning.jobs import PLAN, request_plan
from weighin.analysis.planning.options import OPTIONS, Option, read_option
from weighin.api.access import StudyView
from weighin.api.jobs import JobSerializer
from weighin.errors import InputError
from weighin.studies.models import Role


def _field(option: Option) -> Any:
    about: dict[str, Any] = {"required": False, "help_text": f"{option.label}. {option.meaning}."}
    if option.kind is str:
        return serializers.CharField(**about)
    number: Any = serializers.IntegerField if option.kind is int else serializers.FloatField
    limits = {"min_value": option.least, "max_value": option.most}
    if option.values == 1:
        return number(**limits, **about)
    return serializers.ListField(child=number(**limits), max_length=option.values, **about)


class PlanSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        return {name: _field(option) for name, option in OPTIONS.items()}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Read as the form and the command read them, so that equal plans are seen to be equal."""
        for name, value in attrs.items():
            words = value if isinstance(value, list) else [value]
            try:
                attrs[name] = read_option(name, " ".join(map(str, words)))
            except InputError as error:
                raise serializers.ValidationError({name: str(error)}) from error
        return attrs


class Plans(StudyView):
    roles = {"GET": Role.VIEWER, "POST": Role.EDITOR}

    @extend_schema(summary="List the plans", responses=JobSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Newest first. Their `plan.csv` and `report.html` are under `/api/jobs/`."""
        return self.paged(JobSerializer, self.study.jobs.filter(kind=PLAN).order_by("-pk"))

    @extend_schema(summary="Start a plan", request=PlanSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """What you leave out is chosen for the study. An unfinished plan with other options stops."""
        job = request_plan(self.study, self.checked(PlanSerializer, request.data), self.user)
        return Response(JobSerializer(job).data, 202)
