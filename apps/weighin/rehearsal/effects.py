"""A difference between conditions, to plant in a rehearsal or a plan."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from weighin.errors import InputError, suggest
from weighin.science.planning import people
from weighin.science.planning.conditions import Contrast
from weighin.steps.advised_labelling import AdvisedLabelling
from weighin.steps.base import Persona
from weighin.studies.definition import Definition
from weighin.studies.scales import Score

MAX_EFFECT, MAX_FOLLOWING = 3.0, 0.7


@dataclass(frozen=True)
class Effect:
    contrast: Contrast
    score: Score | None
    points: int
    """Of the score's items."""
    size: float
    """In SDs of the score within a condition."""
    following: float
    """Added to the chance of following advice."""

    def planted_in(self, persona: Persona, levels: Mapping[str, str]) -> Persona:
        raised, random = levels[self.contrast.factor] == self.contrast.level, persona.random
        shapes = people.following_shapes(people.USUAL_FOLLOWING + self.following * raised)
        persona = replace(persona, following=random.betavariate(*shapes))
        if self.score is None:
            return persona
        lean = people.attitude_for(self.size, len(self.score.items), self.points)
        attitude = random.gauss(lean if raised else -lean, people.ATTITUDE_SD)
        return replace(persona, attitudes=dict.fromkeys(self.score.items, attitude))


def levels_of(definition: Definition) -> list[str]:
    """As FACTOR=LEVEL. The last factor comes first, since a study tends to name its treatment last."""
    varied = [(name, levels) for name, levels in definition.factors.items() if len(levels) > 1]
    return [f"{name}={level}" for name, levels in reversed(varied) for level in levels]


def scores_of(definition: Definition) -> dict[str, Score]:
    """Scales and subscales, with any scale called `trust` first."""
    scales = sorted(definition.scales.items(), key=lambda named: named[0] != "trust")
    return {score.name: score for name, scale in scales for score in scale.scores(name)}


def can_have_effect(definition: Definition) -> bool:
    measured = definition.scales or definition.step_of_type(AdvisedLabelling)
    return bool(measured and levels_of(definition))


def find_effect(
    definition: Definition,
    effect: float | None = None,
    following: float | None = None,
    level: str | None = None,
    scale: str | None = None,
) -> Effect:
    """An unset size is zero. An unset level or scale is the first."""
    levels, scores = levels_of(definition), scores_of(definition)
    if not can_have_effect(definition):
        raise InputError(
            "An effect needs a factor with two levels, and a scale or an advised_labelling step. "
            "Add them, or leave the effect out."
        )
    if level and level not in levels:
        raise InputError(f"“{level}” is not a FACTOR=LEVEL of this study. {suggest(level, levels)}")
    if (scale or effect) and not scores:
        raise InputError("This study has no scale. Leave out the effect on ratings.")
    if scale and scale not in scores:
        raise InputError(f"“{scale}” is not a scale of this study. {suggest(scale, scores)}")
    if following and not definition.step_of_type(AdvisedLabelling):
        raise InputError("This study gives no advice. Leave out the effect on following.")
    if not (0 <= (effect or 0) <= MAX_EFFECT and 0 <= (following or 0) <= MAX_FOLLOWING):
        raise InputError(
            f"Give an effect from 0 to {MAX_EFFECT:g} on ratings, and from 0 to {MAX_FOLLOWING:g} on following."
        )
    score = scores[scale] if scale else next(iter(scores.values()), None)
    points = len(definition.columns[score.items[0]].codes) if score else 0
    factor, _, raised = (level or levels[0]).partition("=")
    contrast = Contrast(definition.factors, factor, raised)
    return Effect(contrast, score, points, effect or 0, following or 0)
