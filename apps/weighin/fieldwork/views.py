"""The page loop. A participant has one address, which always shows the page that is due."""

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from weighin.fieldwork import pages, progress
from weighin.fieldwork.links import personal_code
from weighin.fieldwork.models import Outcome
from weighin.fieldwork.outages import surviving_outages
from weighin.steps.base import Form, RejectedError, posted
from weighin.steps.images import IMAGE_TYPES
from weighin.studies.models import VersionFile


def to_participant_page(token: str, query: str = "") -> HttpResponse:
    return HttpResponse(status=303, headers={"Location": f"/p/{token}/{query}"})


def _standing(token: str) -> progress.Standing:
    standing = progress.find_standing(token)
    if standing is None:
        raise Http404
    return standing


# The token in the address does the work of a CSRF token.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
@surviving_outages
def participate(request: HttpRequest, token: str) -> HttpResponse:
    standing = _standing(token)
    ended = standing.outcome != Outcome.IN_PROGRESS
    form: Form = dict(request.POST.lists()) if request.method == "POST" else {}
    if request.method == "POST" and (ended or posted(form, "_page") != str(standing.position)):
        return to_participant_page(token, "?saved")
    if ended:
        # The newest codes, so that a mistake in one can be put right for people under way.
        key = standing.source
        return pages.end_page(
            standing.definition,
            standing.newest().sources.get(key) or standing.definition.sources[key],
            standing.outcome,
            standing.external_id,
            standing.submission_id,
            own_code=personal_code(token),
            is_test=standing.is_test,
        )

    journey = standing.journey()
    page, errors = journey.page(standing.position, form), {}
    if request.method == "POST":
        try:
            move = journey.answer(page, form, pages.seconds_on_page(form))
        except RejectedError as rejected:
            errors = rejected.messages
        else:
            stored = progress.store_within_quotas(standing, move)
            return to_participant_page(token, "" if stored else "?saved")
    return pages.step_page(
        journey.definition,
        page,
        form,
        errors,
        action=request.path,
        digest=standing.digest,
        can_withdraw=True,
        is_test=standing.is_test,
        notice=request.META.get("QUERY_STRING") == "saved"
        and journey.definition.wording["already_saved"],
    )


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
@surviving_outages
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    standing = _standing(token)
    if request.method == "POST":
        progress.withdraw(standing)
    if request.method == "POST" or standing.outcome != Outcome.IN_PROGRESS:
        return to_participant_page(token)
    context = {
        "heading": standing.definition.wording["withdraw_heading"],
        "token": token,
        "is_test": standing.is_test,
    }
    return pages.respond(standing.definition, "fieldwork/withdraw.html", context)


@require_safe
def image(request: HttpRequest, fingerprint: str, suffix: str) -> HttpResponse:
    file = VersionFile.objects.filter(fingerprint=fingerprint).first()
    if file is None or suffix not in IMAGE_TYPES:
        raise Http404
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return HttpResponse(bytes(file.content), IMAGE_TYPES[suffix], headers=headers)
