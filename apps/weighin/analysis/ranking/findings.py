"""What a ranking shows, and what to beware of, in sentences."""

import numpy as np

from weighin.analysis.ranking.result import Result
from weighin.analysis.wording import counted, listed, number, percent, words
from weighin.science.metrics import RAW_RATIOS
from weighin.science.ranking.candidates import metric_values
from weighin.science.ranking.ranking import Ranking, Rule

RULES: dict[Rule, str] = {
    "majority": "Majority",
    "average": "Average",
    "least_regret": "Least regret",
}


def verdict(result: Result) -> str:
    if (ranking := result.ranking) is None:
        return (
            "No model is chosen: "
            + {
                "absent": "the choices cannot be told from coin flips.",
                "unknown": "there are too few choices to tell what people prefer.",
                "present": "each candidate lacks one of the study's metrics. Give the cases again.",
            }[result.analysis.signal]
        )
    if len(ranking.models) == 1:
        return f"{ranking.models[0]} is the only model that could be ranked."
    winners = ranking.winners.values()
    models = list(dict.fromkeys(ranking.candidates[one.candidate].model for one in winners))
    if len(models) > 1:
        return f"The rules disagree: they choose {listed(models)}."
    if all(one.clear for one in winners):
        return f"{models[0]} wins under all three rules."
    return f"{models[0]} leads under all three rules, but not clearly under each."


def chance(probability: float) -> str:
    return (
        "over 99%"
        if probability > 0.99
        else "under 1%"
        if probability < 0.01
        else percent(probability)
    )


def winner_lines(ranking: Ranking) -> list[str]:
    return [
        f"Winner by {RULES[rule].lower()}: {ranking.candidates[winner.candidate].label}"
        + f" ({'' if winner.clear else 'not clear; '}probability {chance(winner.probability)})"
        * (len(ranking.models) > 1)
        + "."
        for rule, winner in ranking.winners.items()
    ]


def cautions(result: Result) -> list[str]:
    notes = list(result.shortlist.cautions)
    candidates = result.shortlist.candidates
    if undefined := [one for one in candidates if one.undefined(result.metrics)]:
        notes.append(
            f"Not ranked, because a metric is undefined: {counted(len(undefined), 'candidate')}, such as "
            f"{undefined[0].label} ({listed([*map(words, undefined[0].undefined(result.metrics))])})."
        )
    if (ranking := result.ranking) is None:
        return notes
    if not result.analysis.estimates.converged:
        notes.append("The ranking rests on a fit that did not converge.")
    notes += _cycle(ranking) + _close_rivals(result, ranking)
    for place in dict.fromkeys(winner.candidate for winner in ranking.winners.values()):
        candidate = ranking.candidates[place]
        if outside := [
            f"{words(name)} is {number(candidate.metrics[name] or 0, 3)}, and they saw "
            f"{number(result.seen[name][0], 3)} to {number(result.seen[name][1], 3)}"
            for name in result.outside(candidate)
        ]:
            notes.append(
                f"{candidate.label} lies outside what participants saw, so its win is an "
                f"extrapolation: {'; '.join(outside)}."
            )
    if beyond := [one for one in ranking.candidates if result.outside(one)]:
        favourites = (
            ranking.candidates[ranking.order(group)[0]] for group in range(1, len(result.groups))
        )
        stretched = [
            f"segment {group}" for group, one in enumerate(favourites, 1) if result.outside(one)
        ]
        notes.append(
            f"Outside the range that participants saw: {counted(len(beyond), 'candidate')}, such as "
            f"{beyond[0].label} ({listed([*map(words, result.outside(beyond[0]))])})."
            + f" Among them is the favourite of {listed(stretched)}."
            * bool(stretched)
        )
    if raw := [words(name) for name in result.metrics if name in RAW_RATIOS]:
        notes.append(
            f"This study measures {listed(raw)} as a raw ratio, which has no optimum at 1. A candidate "
            "gains by favouring one group ever further, so a high rank does not mean that it is fair."
        )
    return notes


def _close_rivals(result: Result, ranking: Ranking) -> list[str]:
    """However sure the preferences are, other cases could reverse a lead this small."""
    cases = result.shortlist.cases
    # Two standard errors of the gap between two independent rates near 50%, each from half the cases.
    noise = 2 / cases**0.5
    values = metric_values(ranking.candidates, result.metrics)
    for place in (winner.candidate for winner in ranking.winners.values()):
        gaps = np.abs(values - values[place]).max(axis=1)
        gaps[ranking.model_of == ranking.model_of[place]] = np.inf
        if gaps.min() < noise:
            return [
                f"{ranking.candidates[place].label} and {ranking.candidates[gaps.argmin()].label} "
                f"differ by at most {number(gaps.min(), 3)} on any metric, which may be chance among "
                f"{counted(cases, 'case')}. The probabilities do not allow for that: try more cases."
            ]
    return []


def _cycle(ranking: Ranking) -> list[str]:
    winner = ranking.candidates[ranking.winners["majority"].candidate]
    beaten_by = [ranking.candidates[place] for place in ranking.beats_majority_winner]
    if rivals := [one.label for one in beaten_by if one.model != winner.model]:
        return [
            f"Majorities go round in a cycle, so no candidate beats all the others. {winner.label} "
            f"has the strongest chains of wins, but a majority prefers {rivals[0]} to it."
        ]
    return [
        f"Majorities go round in a cycle among the thresholds of {winner.model}, so the one shown "
        "is the one with the strongest chains of wins."
    ] * bool(beaten_by)
