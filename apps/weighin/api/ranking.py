"""The models that a study ranks, and how they came out."""

import json
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from weighin.analysis.ranking.columns import LIST_OPTIONS, OPTIONS, Naming
from weighin.analysis.ranking.inputs import read_cases
from weighin.analysis.ranking.outputs import SUMMARY
from weighin.analysis.ranking.shortlist import Shortlist
from weighin.analysis.ranking.storing import choice_step, replace_shortlist, stored_shortlist
from weighin.analysis.scheduling import latest_analysis
from weighin.api.access import StudyView
from weighin.api.formats import JSONParser
from weighin.api.jobs import JobSerializer
from weighin.jobs.models import Job
from weighin.studies.models import Role


class CasesSerializer(serializers.Serializer[Any]):
    table = serializers.FileField(
        max_length=255, help_text="The cases, as CSV or XLSX. Send it as `multipart/form-data`."
    )
    preview = serializers.BooleanField(default=False, help_text="Only say how the table reads.")

    def get_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = super().get_fields()
        for name, text in OPTIONS.items():
            fields[name] = serializers.CharField(required=False, help_text=f"{text}.")
        for name, text in LIST_OPTIONS.items():
            fields[name] = serializers.ListField(
                child=serializers.CharField(), required=False, help_text=f"{text}."
            )
        return fields


class RankingSerializer(serializers.Serializer[Any]):
    file = serializers.CharField(allow_null=True, help_text="Null if no models are loaded.")
    reading = serializers.ListField(
        child=serializers.CharField(), help_text="How its columns were understood, and any doubts."
    )
    analysis = JobSerializer(allow_null=True, help_text="The study's main analysis.")
    ranking = serializers.DictField(
        allow_null=True, help_text="That analysis's `ranking.json`, once it is done."
    )


def _answer(shortlist: Shortlist | None, job: Job | None, status: int = 200) -> Response:
    summary = job.output(SUMMARY) if job else None
    content = {
        "file": shortlist and shortlist.source,
        "reading": [*shortlist.reading, *shortlist.cautions] if shortlist else [],
        "analysis": job,
        "ranking": summary and json.loads(summary),
    }
    return Response(RankingSerializer(content).data, status)


class Ranking(StudyView):
    roles = {"GET": Role.VIEWER, "POST": Role.EDITOR, "DELETE": Role.EDITOR}
    for_rehearsals = tuple(roles)
    parser_classes = (MultiPartParser, JSONParser)

    @extend_schema(summary="Read the ranking of models", responses=RankingSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Its tables are among the analysis's files, under `/api/jobs/`."""
        return _answer(stored_shortlist(self.study), latest_analysis(self.study))

    @extend_schema(
        summary="Rank models on a table of cases",
        request={"multipart/form-data": CasesSerializer},
        responses={200: RankingSerializer, 202: RankingSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Replaces the study's models and starts an analysis. The rows are not stored."""
        given = self.checked(CasesSerializer, request.data)
        table, preview = given.pop("table"), given.pop("preview")
        shortlist = read_cases(table.name, table.read(), choice_step(self.study), Naming(**given))
        if preview:
            return _answer(shortlist, None)
        return _answer(shortlist, replace_shortlist(self.study, shortlist, self.user), 202)

    @extend_schema(summary="Remove the models", responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Earlier analyses keep their rankings."""
        if stored_shortlist(self.study):
            replace_shortlist(self.study, None, self.user)
        return Response(status=204)
