"""What is due to whom. Money is sent only from the dashboard, after a confirmation."""

from collections import defaultdict
from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from weighin.api.access import StudyView
from weighin.api.formats import JSONParser
from weighin.dashboard.pay import list_download
from weighin.errors import InputError
from weighin.fieldwork.models import Outcome, Submission
from weighin.fieldwork.recruiting import find_source, sources_to_pay
from weighin.payments import bonuses
from weighin.payments.importing import import_table
from weighin.payments.ledger import Entry, Ledger
from weighin.payments.lists import LISTS, log_export
from weighin.payments.rate import pay_rate
from weighin.payments.rules import VERDICTS, Assessment
from weighin.platforms.submissions import STATUS_LABELS
from weighin.studies.models import Role

STATUSES = f"One of {', '.join(f'`{name}`' for name in STATUS_LABELS if name)}, or empty."


def _money(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(max_digits=14, decimal_places=2, **options)


class RateSerializer(serializers.Serializer[Any]):
    minutes = serializers.FloatField(help_text="The median of those who completed.")
    by_platform = serializers.BooleanField(help_text="Whether that is by the platform's clock.")
    hourly = serializers.FloatField(allow_null=True)
    minimum = serializers.FloatField(allow_null=True)
    top_up = _money(allow_null=True, help_text="The bonus that would reach the minimum.")


class BonusSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField()
    state = serializers.CharField(help_text="`due`, `listed`, `paid`, or `unsure`: it may be paid.")
    total = _money()


class RoundSerializer(BonusSerializer):
    people = serializers.IntegerField()


class LedgerSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    currency = serializers.CharField()
    reward = _money(allow_null=True)
    rate = RateSerializer(allow_null=True)
    has_table = serializers.BooleanField(
        help_text="Whether the platform's records are in. If not, verdicts rest on ours alone."
    )
    verdicts = serializers.DictField(
        child=serializers.IntegerField(), help_text="How many of each."
    )
    mismatches = serializers.IntegerField()
    bonuses = RoundSerializer(many=True)


class LedgersSerializer(serializers.Serializer[Any]):
    platforms = LedgerSerializer(many=True)


def _summary(ledger: Ledger) -> dict[str, object]:
    source, totals = ledger.source, ledger.totals()
    return {
        "key": source.key,
        "currency": source.currency,
        "reward": source.reward,
        "rate": pay_rate(ledger.study, source),
        "has_table": ledger.has_table,
        "verdicts": {name: totals[name] for name in VERDICTS},
        "mismatches": ledger.mismatches(),
        "bonuses": bonuses.rounds(ledger),
    }


class Payments(StudyView):
    roles = {"GET": Role.EDITOR}

    @extend_schema(summary="Read what is due", responses=LedgersSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """For each platform: the hourly rate, and how many people have each verdict."""
        ledgers = (Ledger(self.study, source) for source in sources_to_pay(self.study).values())
        return Response(LedgersSerializer({"platforms": list(map(_summary, ledgers))}).data)


class LedgerView(StudyView):
    roles = {"GET": Role.EDITOR}

    def ledger(self, key: str) -> Ledger:
        try:
            return Ledger(self.study, find_source(self.study, key))
        except InputError as error:
            raise NotFound(str(error)) from error


class EntrySerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    external_id = serializers.CharField()
    submission_id = serializers.CharField()
    outcome = serializers.ChoiceField(Outcome.values, source="facts.status")
    platform_status = serializers.CharField(
        source="facts.reported", allow_null=True, help_text=f"{STATUSES} Null if it has no row."
    )
    verdict = serializers.ChoiceField(list(VERDICTS), source="assessment.verdict")
    why = serializers.CharField(source="assessment.why")
    mismatch = serializers.CharField(source="assessment.mismatch", help_text="Empty if none.")
    bonuses = BonusSerializer(many=True)


class EntryFilterSerializer(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField(list(VERDICTS), required=False)
    mismatched = serializers.BooleanField(allow_null=True, default=None)


def _with_bonuses(ledger: Ledger, entries: list[Entry]) -> list[dict[str, Any]]:
    own = defaultdict(list)
    rows = bonuses.of_ledger(ledger).filter(participant__number__in=[one.number for one in entries])
    columns = ("participant__number", "reason", "state", "cents")
    for number, reason, state, cents in rows.order_by("pk").values_list(*columns):
        own[number].append({"reason": reason, "state": state, "total": bonuses.money(cents)})
    return [one._asdict() | {"bonuses": own[one.number]} for one in entries]


class People(LedgerView):
    @extend_schema(
        summary="List what is due to whom",
        parameters=[EntryFilterSerializer],
        responses=EntrySerializer(many=True),
    )
    def get(self, request: Request, slug: str, key: str) -> Response:
        """In order of arrival. It has platform ids, so each page is logged as an export."""
        ledger, given = self.ledger(key), self.checked(EntryFilterSerializer, request.query_params)

        def wanted(one: Assessment) -> bool:
            fits = given["mismatched"] in (None, bool(one.mismatch))
            return fits and one.verdict == given.get("verdict", one.verdict)

        filtered = "verdict" in given or given["mismatched"] is not None
        people = ledger.those(wanted) if filtered else ledger.people
        page = self.paginate_queryset(people.order_by("number").values("number")) or ()
        shown = ledger.people.filter(number__in=[row["number"] for row in page])
        rows = _with_bonuses(ledger, list(ledger.entries(shown)))
        log_export(ledger, "a page of payments", self.user)
        return self.get_paginated_response(EntrySerializer(rows, many=True).data)


class StrangerSerializer(serializers.Serializer[Submission]):
    external_id = serializers.CharField()
    submission_id = serializers.CharField()
    platform_status = serializers.CharField(source="status", help_text=STATUSES)


class Strangers(LedgerView):
    @extend_schema(
        summary="List the submissions without a record", responses=StrangerSerializer(many=True)
    )
    def get(self, request: Request, slug: str, key: str) -> Response:
        """The mismatches that belong to no participant. Each page is logged as an export."""
        self.checked(serializers.Serializer, request.query_params)
        ledger = self.ledger(key)
        page = self.paged(StrangerSerializer, ledger.strangers())
        log_export(ledger, "a page of unmatched submissions", self.user)
        return page


class Listing(LedgerView):
    @extend_schema(
        summary="Download a payment list",
        parameters=[OpenApiParameter("listing", str, "path", enum=list(LISTS))],
        responses={(200, kind): OpenApiTypes.STR for kind in ("text/plain", "text/csv")},
    )
    def get(self, request: Request, slug: str, key: str, listing: str) -> HttpResponse:
        """As the platform takes it, and logged. `bonuses` has those that were put on a list."""
        if listing not in LISTS:
            raise NotFound(f"The lists are {', '.join(LISTS)}.")
        return list_download(self.ledger(key), listing, self.user)


class TableSerializer(serializers.Serializer[Any]):
    table = serializers.FileField(
        max_length=255, help_text="As CSV or XLSX. Send it as `multipart/form-data`."
    )
    preview = serializers.BooleanField(default=False, help_text="Only say what it would do.")


class ImportedSerializer(serializers.Serializer[Any]):
    effects = serializers.ListField(child=serializers.CharField(), help_text="In sentences.")


class Table(LedgerView):
    roles = {"POST": Role.EDITOR}
    parser_classes = (MultiPartParser, JSONParser)

    @extend_schema(
        summary="Import the platform's table",
        request={"multipart/form-data": TableSerializer},
        responses=ImportedSerializer,
    )
    def post(self, request: Request, slug: str, key: str) -> Response:
        """Adds to what is known, and matches everybody afresh."""
        source, given = self.ledger(key).source, self.checked(TableSerializer, request.data)
        file = given["table"].name, given["table"].read()
        effects, _ = import_table(self.study, source, *file, self.user, preview=given["preview"])
        return Response({"effects": effects})
