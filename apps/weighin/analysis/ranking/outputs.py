"""The tables and the summary of a ranking."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from weighin.analysis.document import json_bytes
from weighin.analysis.ranking.findings import cautions, verdict, winner_lines
from weighin.analysis.ranking.result import Result
from weighin.science.choices.estimates import Estimate
from weighin.science.ranking.ranking import Ranking
from weighin.tables.writer import csv_bytes

SUMMARY = "ranking.json"
FILES = (SUMMARY, "ranking.csv", "candidates.csv", "head_to_head.csv")


def _with_limits(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


def parts(estimate: Estimate, *place: int) -> list[float]:
    return [float(values[place]) for values in (estimate.value, estimate.low, estimate.high)]


def result_files(result: Result) -> dict[str, bytes]:
    files = {"candidates.csv": _candidates(result), SUMMARY: json_bytes(_summary(result))}
    if ranking := result.ranking:
        header = ["segment", "rank", "model", "threshold", *_with_limits("share")]
        files["ranking.csv"] = csv_bytes([*header, *_with_limits("regret")], _ranks(ranking))
        labels = [ranking.candidates[place].label for place in ranking.finalists]
        files["head_to_head.csv"] = csv_bytes(
            ["candidate", "rival", *_with_limits("share")],
            (
                [label, rival, *parts(ranking.head_to_head, row, column)]
                for row, label in enumerate(labels)
                for column, rival in enumerate(labels)
                if row != column
            ),
        )
    return files


def _ranks(ranking: Ranking) -> Iterator[list[object]]:
    for group in range(len(ranking.best)):
        for place in ranking.order(group):
            candidate = ranking.candidates[place]
            yield [
                group or "all",
                ranking.place(group, ranking.model_of[place]),
                candidate.model,
                candidate.threshold,
                *parts(ranking.first_choice, group, ranking.model_of[place]),
                *parts(ranking.regret, group, place),
            ]


def _candidates(result: Result) -> bytes:
    ranking = result.ranking
    regrets = ["regret_all", *(f"regret_{n}" for n in range(1, len(result.groups)))]
    ranked: dict[object, list[object]] = {
        (one.model, one.threshold): [bool(ranking.segment_front[at]), *ranking.regret.value[:, at]]
        for at, one in enumerate(ranking.candidates if ranking else ())
        if ranking
    }
    flags = ["undefined", "outside_range", "pareto_metrics", "pareto_segments"]
    return csv_bytes(
        ["model", "threshold", *result.metrics, *flags, *regrets],
        (
            [
                one.model,
                one.threshold,
                *map(one.metrics.get, result.metrics),
                " ".join(one.undefined(result.metrics)),
                " ".join(result.outside(one)),
                bool(on_front),
                *ranked.get((one.model, one.threshold), [None] * (1 + len(regrets))),
            ]
            for one, on_front in zip(result.shortlist.candidates, result.metric_front, strict=True)
        ),
    )


def _summary(result: Result) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "source": result.shortlist.source,
        "cases": result.shortlist.cases,
        "signal": {"verdict": result.analysis.signal},
        "findings": [verdict(result), *(winner_lines(result.ranking) if result.ranking else ())],
        "cautions": cautions(result),
        "range_seen": result.seen,
        "winners": {},
        "segments": [],
    }
    if (ranking := result.ranking) is None:
        return summary
    return summary | {
        "winners": {
            rule: asdict(ranking.candidates[winner.candidate])
            | {
                "probability": winner.probability,
                "clear": winner.clear,
                "regret_by_segment": ranking.regret.value[1:, winner.candidate].tolist(),
            }
            for rule, winner in ranking.winners.items()
        },
        "majority_cycle": bool(len(ranking.beats_majority_winner)),
        "segments": [
            {
                "segment": group,
                "name": name,
                "weights": dict(zip(result.metrics, ranking.weights[group].tolist(), strict=True)),
                "ranking": [ranking.candidates[place].model for place in ranking.order(group)],
            }
            for group, name in enumerate(result.analysis.segment_names, 1)
        ],
    }
