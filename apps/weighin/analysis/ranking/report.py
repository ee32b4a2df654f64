"""The ranking's section of a study's report."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from weighin.analysis.charts import bars_with_intervals, chart
from weighin.analysis.document import (
    Block,
    Bullets,
    Cell,
    Figure,
    Folded,
    Grid,
    Report,
    Section,
    Text,
)
from weighin.analysis.ranking.findings import RULES, cautions, chance, verdict, winner_lines
from weighin.analysis.ranking.outputs import parts, result_files
from weighin.analysis.ranking.result import Result
from weighin.analysis.wording import (
    NOT_AVAILABLE,
    between,
    counted,
    listed,
    number,
    percent,
    percent_between,
    words,
)
from weighin.science.choices.estimates import Estimate
from weighin.science.ranking.candidates import Candidate
from weighin.science.ranking.preferences import DRAWS, MAX_PEOPLE
from weighin.science.ranking.ranking import CLEAR, Ranking

TITLE = "Choosing a model"
Rows = list[list[Cell | str]]


def ranking_report(result: Result) -> Report:
    shortlist, ranking, notes = result.shortlist, result.ranking, cautions(result)
    models = len({one.model for one in shortlist.candidates})
    blocks: list[Block] = [
        Text(verdict(result), "lead"),
        Text(
            f"{counted(models, 'model')} on the {counted(shortlist.cases, 'case')} of {shortlist.source}. "
            f"Counting each threshold, that makes {counted(len(shortlist.candidates), 'candidate')}."
        ),
        *([_winners(result, ranking)] if ranking else []),
        *(Text(note, "caution") for note in notes),
    ]
    if ranking:
        blocks += [
            _losers(result, ranking),
            _places(result, ranking),
            _rankings(result, ranking),
            _shares(result, ranking),
            *_fronts(result, ranking),
            Folded("Head to head", [_head_to_head(ranking)]),
            Folded("The finalists' metrics", [_metrics(result, ranking)]),
        ]
    blocks += [
        Folded("The Pareto front and doubtful candidates, by model", [_by_model(result)]),
        Folded("How the table was read", [Bullets(shortlist.reading)]),
        *([Folded("How the ranking is computed", [_methods(result)])] if ranking else []),
    ]
    headlines = [verdict(result), *(winner_lines(ranking) if ranking else ()), *notes]
    return Report([Section(TITLE, blocks)], result_files(result), headlines)


def _share(estimate: Estimate, *place: int) -> Cell:
    value, low, high = parts(estimate, *place)
    return Cell(percent(value), percent_between(low, high))


def _regret(ranking: Ranking, group: int, place: int, tone: str = "") -> Cell:
    value, low, high = parts(ranking.regret, group, place)
    return Cell(number(value), between(low, high), tone)


def _winners(result: Result, ranking: Ranking) -> Grid:
    rows: Rows = []
    for rule, winner in ranking.winners.items():
        regrets = ranking.regret.value[1:, winner.candidate]
        loser = result.groups[1 + int(regrets.argmax())] if regrets.max() > 0 else "No segment"
        rows.append(
            [
                RULES[rule],
                Cell(ranking.candidates[winner.candidate].label, tone="words"),
                Cell(chance(winner.probability), "" if winner.clear else "not clear"),
                _share(ranking.first_choice, 0, ranking.model_of[winner.candidate]),
                Cell(loser, tone="words"),
            ]
        )
    return Grid(
        "Majority: most people prefer it to each rival in turn. Average: the highest mean utility. Least "
        "regret: the smallest loss for the segment that loses most. The probability is that the model, "
        f"whatever its threshold, is the winner on these cases; under {percent(CLEAR)} it is not clear.",
        ["Rule", "Winner", "Probability", "Its model is first choice of", "Who loses most"],
        rows,
    )


def _losers(result: Result, ranking: Ranking) -> Grid:
    def cell(group: int, place: int) -> Cell:
        regrets = ranking.regret.value[:, place]
        return _regret(
            ranking, group, place, "low" * bool(group and 0 < regrets[group] == regrets[1:].max())
        )

    return Grid(
        "Who loses under each rule: how far its winner falls short of each group's own favourite, with "
        "95% intervals. A loss of 1 is the typical gap between the two models of a task. Each rule's "
        "largest loss is bold.",
        ["Group", *(RULES[rule] for rule in ranking.winners)],
        [
            [name, *(cell(group, winner.candidate) for winner in ranking.winners.values())]
            for group, name in enumerate(result.groups)
        ],
    )


def _shown_groups(result: Result) -> list[tuple[int, str]]:
    """A lone segment is everybody."""
    return list(enumerate(result.groups))[: None if len(result.groups) > 2 else 1]


def _shares(result: Result, ranking: Ranking) -> Figure:
    rows = []
    for group, name in _shown_groups(result):
        for model in ranking.model_of[ranking.order(0)]:
            value, low, high = (
                round(100 * x, 1) for x in parts(ranking.first_choice, group, model)
            )
            label = ranking.models[model]
            rows.append({"panel": name, "label": label, "value": value, "low": low, "high": high})
    return Figure(
        "ranking_shares",
        "The share of people whose first choice is each model, at the threshold that suits them best, "
        "with 95% intervals.",
        bars_with_intervals(rows, "First choice (%)"),
    )


def _places(result: Result, ranking: Ranking) -> Grid:
    def cell(group: int, model: int) -> Cell:
        place, threshold = (
            ranking.place(group, model),
            ranking.candidates[ranking.best[group, model]].threshold,
        )
        return Cell(
            str(place), "" if threshold is None else f"≥ {threshold!r}", "high" * (place == 1)
        )

    models = ranking.model_of[ranking.order(0)]
    return Grid(
        "Each segment's ranking by its mean utility, with the threshold that suits it best.",
        ["Group", *(ranking.models[model] for model in models)],
        [
            [name, *(cell(group, model) for model in models)]
            for group, name in _shown_groups(result)
        ],
    )


def _rankings(result: Result, ranking: Ranking) -> Folded:
    grids = [
        Grid(
            f"{name}: each model at its best threshold for them, best first, with 95% intervals.",
            [name, "Loss", "First choice of"],
            [
                [
                    ranking.candidates[place].label
                    + " (outside the range seen)" * bool(result.outside(ranking.candidates[place])),
                    _regret(ranking, group, place),
                    _share(ranking.first_choice, group, ranking.model_of[place]),
                ]
                for place in ranking.order(group)
            ],
        )
        for group, name in _shown_groups(result)
    ]
    return Folded("Each segment's ranking, with intervals", grids)


def _head_to_head(ranking: Ranking) -> Grid:
    labels = [ranking.candidates[place].label for place in ranking.finalists]
    return Grid(
        "The share of people who prefer the row to the column, with 95% intervals. These are the "
        "winners, and each other model at its best threshold on average.",
        ["Candidate", *labels],
        [
            [
                label,
                *(
                    NOT_AVAILABLE if row == column else _share(ranking.head_to_head, row, column)
                    for column in range(len(labels))
                ),
            ]
            for row, label in enumerate(labels)
        ],
    )


def _metrics(result: Result, ranking: Ranking) -> Grid:
    def cell(candidate: Candidate, name: str) -> Cell:
        text = number(candidate.metrics[name] or 0, 3)
        return Cell(text, "outside", "low") if name in result.outside(candidate) else Cell(text)

    finalists = [ranking.candidates[place] for place in ranking.finalists]
    rows: Rows = [[one.label, *(cell(one, name) for name in result.metrics)] for one in finalists]
    rows.append(["Participants saw", *(between(*result.seen[name]) for name in result.metrics)])
    header = ["Candidate", *(words(name).capitalize() for name in result.metrics)]
    return Grid("Computed as in the tasks. candidates.csv has every candidate.", header, rows)


def _fronts(result: Result, ranking: Ranking) -> list[Block]:
    regrets = ranking.regret.value[1:]
    if len(regrets) < 2:
        return []
    # Segments are furthest apart where each loses most by the other's favourite.
    losses = regrets[:, regrets.argmin(axis=1)]
    rift = np.minimum(losses, losses.T) - np.eye(len(losses))
    pair = divmod(int(rift.argmax()), len(rift))
    rows = [
        {
            "model": one.model,
            "front": "On the front" if ranking.segment_front[place] else "Bettered",
            "x": round(float(regrets[pair[0], place]), 3),
            "y": round(float(regrets[pair[1], place]), 3),
        }
        for place, one in enumerate(ranking.candidates)
    ]
    encoding = {
        axis: {"field": axis, "type": "quantitative", "title": f"Loss for {result.groups[1 + at]}"}
        for axis, at in zip("xy", pair, strict=True)
    }
    marks = {"field": "model", "type": "nominal", "title": None}
    strength = {"domain": ["On the front", "Bettered"], "range": [1, 0.2]}
    opacity = {"field": "front", "type": "nominal", "title": None, "scale": strength}
    figure = chart(
        rows,
        width=380,
        height=300,
        mark={"type": "point", "filled": True, "size": 45},
        encoding=encoding | {"color": marks, "shape": marks, "opacity": opacity},
    )
    caption = (
        "The Pareto front, seen from the two segments that disagree most. A candidate is on it if no "
        "other is as good for every segment and better for one, so one that trails here may be there for a third."
    )
    return [Figure("ranking_front", caption, figure)]


def _runs(candidates: Sequence[Candidate], marked: Sequence[bool], why: Sequence[str] = ()) -> Cell:
    """Which of one model's thresholds are marked."""
    if not any(marked):
        return Cell("None" if len(marked) > 1 else "No", tone="words")
    spans = [
        " to ".join(dict.fromkeys(repr(run[end][1].threshold) for end in (0, -1)))
        for mark, pairs in groupby(zip(marked, candidates, strict=True), lambda pair: pair[0])
        if mark and (run := list(pairs))
    ]
    scattered = f"{sum(marked)} of {len(marked)} thresholds"
    text = (
        "Yes"
        if len(marked) == 1
        else "All"
        if all(marked)
        else listed(spans)
        if len(spans) < 4
        else scattered
    )
    reasons = ", ".join(map(words, dict.fromkeys(why)))
    return Cell(text + f" ({reasons})" * bool(reasons), tone="words")


def _by_model(result: Result) -> Grid:
    ranking, rows = result.ranking, []
    front = (
        [ranking.candidates[at] for at in np.flatnonzero(ranking.segment_front)] if ranking else []
    )
    on_front = {(one.model, one.threshold) for one in front}
    pairs = zip(result.shortlist.candidates, result.metric_front.tolist(), strict=True)
    for model, own in groupby(pairs, lambda pair: pair[0].model):
        candidates, best_metrics = zip(*own, strict=True)
        row: list[Cell | str] = [model, _runs(candidates, best_metrics)]
        marked = [(model, one.threshold) in on_front for one in candidates]
        row.append(_runs(candidates, marked) if ranking else NOT_AVAILABLE)
        for doubts in (
            [result.outside(one) for one in candidates],
            [one.undefined(result.metrics) for one in candidates],
        ):
            row.append(
                _runs(candidates, [*map(bool, doubts)], [name for one in doubts for name in one])
            )
        rows.append(row)
    return Grid(
        "Which thresholds. On the front of the metrics, no other candidate is as good on every metric and "
        "better on one; there a raw ratio counts by its closeness to 1.",
        [
            "Model",
            "Front of the metrics",
            "Front of the segments",
            "Outside the range seen",
            "Undefined",
        ],
        rows,
    )


def _methods(result: Result) -> Text:
    sampled = len(result.analysis.choices.participants) > MAX_PEOPLE
    return Text(
        f"We took {DRAWS} posterior draws of the population and of each person's utilities"
        + f", for a random {MAX_PEOPLE:,} of the people" * sampled
        + ", and weighted people by a Bayesian bootstrap. In each draw, those drawn as answering at random "
        "were left out, and everyone else's utilities were scaled to the same root mean square gap over "
        "the study's tasks. Majorities were counted between every pair of candidates, and a cycle settled "
        "by the Schulze method. The intervals cover the sampling of participants and the uncertainty of "
        "their utilities. They take the number of segments, linear utilities and the candidates' metrics "
        "as given. Thresholds were chosen on these same cases, so confirm the winner's metrics on others."
    )
