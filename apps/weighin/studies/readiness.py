"""What has to be put right, or at least known, before people are paid to take part."""

import re
from collections.abc import Iterator

from django.conf import settings

from weighin.errors import InputError
from weighin.steps.base import ENDINGS, Ending
from weighin.steps.check import Check
from weighin.steps.wording import LANGUAGES, shipped
from weighin.studies.definition import Definition
from weighin.studies.models import Study
from weighin.studies.recruitment import Recruitment

EXAMPLE_CODES = ("JOBMATCH", "POSTSDONE", "NOCONSENT")
_WANTED = {"code": "completion code", "url": "return address", "either": "code or return address"}


def obstacles(definition: Definition) -> list[str]:
    """Each of these would keep someone from being credited, or credit the wrong people."""
    found = [f"{one.title}: {text}" for one in definition.sources.values() for text in _faults(one)]
    if definition.captcha and definition.captcha.site_key and not settings.RECAPTCHA_SECRET:
        found.append("This study has a captcha. Set WEIGHIN_RECAPTCHA_SECRET and restart.")
    known = dict(
        Study.objects.filter(slug__in=definition.bar_studies).values_list("slug", "ids_stripped")
    )
    found += [
        f"There is no study called “{slug}” whose participants could be barred. Correct the name."
        for slug in definition.bar_studies
        if slug not in known
    ]
    found += [
        f"“{slug}” has had its platform ids removed, so it can bar nobody."
        for slug in known
        if known[slug]
    ]
    return found


def refuse_obstacles(study: Study) -> None:
    if found := obstacles(study.definition):
        raise InputError("\n".join([f"“{study.slug}” cannot open yet.", *found]))


def refuse_new_obstacles(live: Definition, proposed: Definition) -> None:
    known = obstacles(live)
    if found := [text for text in obstacles(proposed) if text not in known]:
        raise InputError(
            "\n".join(["People are taking this study, so put this right first.", *found])
        )


def _faults(source: Recruitment) -> Iterator[str]:
    platform, done = source.platform, source.exit("complete")
    supplied = {"code": done.code or done.url, "url": done.url, "either": done.code or done.url}
    if not supplied.get(platform.needs, True):
        yield f"add the {_WANTED[platform.needs]} for people who complete."
    for outcome in source.exits:
        one, name = source.exit(outcome), ENDINGS[outcome]
        if one.code and platform.code_example and not re.fullmatch(platform.code_pattern, one.code):
            yield f"“{one.code}” is not a code. One looks like {platform.code_example}."
        if one.url and source.name == "sona" and "{id}" not in one.url:
            yield f"the address for “{name}” needs {{id}} where the survey code goes."
        same = (one.code and one.code == done.code) or (
            one.url and one.address("", "") == done.address("", "")
        )
        if outcome != "complete" and same and platform.early_exits:
            yield f"“{name}” has the way back of a completion. Give it one of its own."


def cautions(definition: Definition) -> list[str]:
    found = [
        f"{source.title}: {text}"
        for source in definition.sources.values()
        for text in _doubts(definition, source)
    ]
    untranslated = len(shipped("en").keys() - definition.words.keys())
    if definition.language.split("-")[0].lower() not in LANGUAGES and untranslated:
        found.append(
            f"{untranslated} of the interface's words are still English. Fill in Interface words."
        )
    if not definition.contact:
        found.append("Participants have no way to reach you. Add a contact.")
    return found


def _doubts(definition: Definition, source: Recruitment) -> Iterator[str]:
    platform, done = source.platform, source.exit("complete")
    if public := [
        way.code for way in source.exits.values() if way.code and way.code in EXAMPLE_CODES
    ]:
        yield f"the example's codes ({', '.join(public)}) are still here. Paste in your own."
    missing: list[Ending] = [
        outcome for outcome in definition.possible_endings if outcome not in source.exits
    ]
    if platform.early_exits and (names := [ENDINGS[one] for one in missing if one != "complete"]):
        yield f"there is no way back for: {', '.join(names)}. These people only see a message."
    if platform.url_carries_id and done.url and "{id}" not in done.url:
        yield "the return address has no {id}, so it will not say who finished."
    if platform.failures_to_reject and any(
        isinstance(step, Check) and step.kind == "comprehension" and step.attempts < 2
        for step in definition.steps
    ):
        yield "its rules give people two attempts at a comprehension check."
    if source.reward and definition.minutes and (least := minimum_hourly(source)):
        hourly = float(source.reward) * 60 / definition.minutes
        if hourly < least:
            yield f"the reward is {source.currency} {hourly:.2f} an hour, under the minimum of {least:.2f}."


def minimum_hourly(source: Recruitment) -> float | None:
    given = source.minimum_hourly
    return float(given) if given else source.platform.minimum_hourly.get(source.currency)
