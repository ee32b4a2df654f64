"""The page loop. A participant has one address, which always shows the page that is due."""

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from weighin.fieldwork import pages, progress
from weighin.fieldwork.models import Outcome
from weighin.steps.base import Form, RejectedError, posted

ALREADY_SAVED = (
    "That page was already answered, and the first answer stands. This is your next page."
)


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
def participate(request: HttpRequest, token: str) -> HttpResponse:
    standing = _standing(token)
    ended = standing.outcome != Outcome.IN_PROGRESS
    form: Form = dict(request.POST.lists()) if request.method == "POST" else {}
    if request.method == "POST" and (ended or posted(form, "_page") != str(standing.position)):
        return to_participant_page(token, "?saved")
    if ended:
        ids = standing.external_id, standing.submission_id
        return pages.end_page(standing.definition, standing.outcome, *ids, is_test=standing.is_test)

    journey = standing.journey()
    page, errors = journey.page(standing.position), {}
    if request.method == "POST":
        try:
            move = journey.answer(page, form, pages.seconds_on_page(form))
        except RejectedError as rejected:
            errors = rejected.messages
        else:
            return to_participant_page(token, "" if progress.store(standing, [move]) else "?saved")
    return pages.step_page(
        journey.definition,
        page,
        form,
        errors,
        action=request.path,
        can_withdraw=True,
        is_test=standing.is_test,
        notice=ALREADY_SAVED if request.META.get("QUERY_STRING") == "saved" else "",
    )


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    standing = _standing(token)
    if request.method == "POST":
        progress.withdraw(standing)
    if request.method == "POST" or standing.outcome != Outcome.IN_PROGRESS:
        return to_participant_page(token)
    context = {
        "study": standing.definition,
        "heading": "Withdraw from this study?",
        "token": token,
        "is_test": standing.is_test,
    }
    return pages.respond("fieldwork/withdraw.html", context)
