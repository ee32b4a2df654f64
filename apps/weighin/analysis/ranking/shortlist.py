"""All that is kept of a table of cases."""

from pydantic import BaseModel

from weighin.science.ranking.candidates import Candidate

SHORTLIST = "candidates.json"


class Shortlist(BaseModel):
    source: str
    cases: int
    reading: list[str]
    """How each column was understood."""
    cautions: list[str]
    candidates: list[Candidate]
