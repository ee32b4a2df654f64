"""What can be varied between two analyses of a study."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from weighin.analysis.wording import counted, listed, words
from weighin.errors import InputError, suggest
from weighin.science.choices.analysis import MAX_FORCED_SEGMENTS
from weighin.science.work import MAX_SEED
from weighin.steps.base import Json
from weighin.studies.exclusions import Exclusions
from weighin.studies.models import Study

DEFAULTS: Json = {"segments": None, "seed": 0}
DEPARTURES = ["exclusions", "versions"]
"""Stored only where they depart from the study's own rules, which makes an analysis exploratory."""
SHORT_DIGEST = 12


def checked_settings(study: Study, given: Mapping[str, Any]) -> Json:
    """In one spelling, so that equal settings compare equal."""
    known = [*DEFAULTS, *DEPARTURES]
    for key in given.keys() - known:
        raise InputError(f"“{key}” is not a setting of an analysis. {suggest(key, known)}")
    segments, seed = given.get("segments"), given.get("seed")
    departures = {
        "exclusions": _overrides(study.definition.exclusions, given.get("exclusions")),
        "versions": _digests(study, given.get("versions")),
    }
    return {
        "segments": None
        if segments is None
        else _whole("segments", segments, 1, MAX_FORCED_SEGMENTS),
        "seed": 0 if seed is None else _whole("seed", seed, 0, MAX_SEED),
        **{key: value for key, value in departures.items() if value},
    }


def _whole(name: str, value: object, least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise InputError(f"“{name}” has to be a whole number from {least} to {most}.")
    return value


def _overrides(own: Exclusions, given: object) -> Json:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError("“exclusions” has to give rules by name, such as failed_checks.")
    for key in given.keys() - Exclusions.model_fields.keys():
        raise InputError(
            f"“{key}” is not an exclusion rule. {suggest(key, Exclusions.model_fields)}"
        )
    before, wanted = own.model_dump(mode="json"), dict(given)
    if isinstance(switch := wanted.get("contradictions"), bool):
        wanted["contradictions"] = before["contradictions"] if switch else []
    try:
        after = Exclusions.model_validate(before | wanted).model_dump(mode="json")
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"The exclusion rule “{first['loc'][0]}”: {first['msg']}.") from error
    if after["contradictions"] not in ([], before["contradictions"]):
        raise InputError(
            "“contradictions” can only be true or false here. To change the rules, edit the study."
        )
    for rules in (before, after):
        rules["flags"] = sorted(set(rules["flags"]))
    return {key: value for key, value in after.items() if value != before[key]}


def _digests(study: Study, given: object) -> list[str]:
    """Empty for every version. The start of a digest will do."""
    if given is None:
        return []
    if not isinstance(given, list | tuple) or not given:
        raise InputError("“versions” has to list at least one version. Leave it out to use all.")
    digests = list(study.versions.values_list("digest", flat=True))
    chosen = set()
    for start in map(str, given):
        fitting = [digest for digest in digests if digest.startswith(start)]
        if len(fitting) != 1:
            remedy = suggest(start, [digest[:SHORT_DIGEST] for digest in digests])
            raise InputError(f"“{start}” does not name one version of “{study.slug}”. {remedy}")
        chosen.update(fitting)
    return sorted(chosen) if len(chosen) < len(digests) else []


def rules_of(study: Study, settings: Json) -> Exclusions:
    return study.definition.exclusions.model_copy(update=settings.get("exclusions", {}))


def is_exploratory(settings: Mapping[str, Any]) -> bool:
    return any(key in settings for key in DEPARTURES)


def rule_in_words(name: str, value: Any) -> str:
    subject = {
        "returned": "returned submissions",
        "unfinished": "people who did not finish",
        "captcha_below": f"captcha scores below {value}" if value else "low captcha scores",
        "contradictions": "people with contradictory answers",
        "failed_checks": "people who failed " + (f"{value} or more checks" if value else "checks"),
        "flags": "flagged people",
    }[name]
    if name == "flags" and value:
        subject = f"people flagged for {' or '.join(map(words, value))}"
    return f"{'leaves out' if value else 'keeps'} {subject}"


def departures_in_words(settings: Json) -> list[str]:
    phrases = [rule_in_words(*rule) for rule in settings.get("exclusions", {}).items()]
    if digests := [digest[:SHORT_DIGEST] for digest in settings.get("versions", ())]:
        phrases.append(f"uses only version{'s' * (len(digests) > 1)} {listed(digests)}")
    return phrases


def settings_in_words(settings: Json) -> str:
    phrases = departures_in_words(settings) or ["follows the study's own rules"]
    if settings["segments"]:
        phrases.append(f"fixed at {counted(settings['segments'], 'segment')}")
    text = "; ".join([*phrases, f"seed {settings['seed']}"])
    return f"{text[0].upper()}{text[1:]}."
