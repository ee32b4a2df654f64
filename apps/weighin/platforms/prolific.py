"""A client for Prolific's REST API."""

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from weighin.errors import InputError
from weighin.platforms.submissions import Reported, read_status

PAGE_SIZE = 100
MAX_PAGES = 5000
APPROVALS_A_CALL = 1000
BONUSES_A_CALL = 200
WAITS = (1, 4, 15)


class ProlificError(InputError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def refused(self) -> bool:
        """Whether it is certain that the request had no effect."""
        return self.status is not None and 400 <= self.status < 500 and self.status != 408


@dataclass(frozen=True)
class Prolific:
    token: str = field(repr=False)
    origin: str
    patient: bool = True
    """False while someone waits for the reply: a short time-out, and no second try."""

    def submissions(self, study_id: str, first_page: int = 1) -> Iterator[Reported]:
        # By number, not by the address in the reply: the token goes to one host only.
        for page in range(first_page, MAX_PAGES + 1):
            query = {"study": study_id, "page": page, "page_size": PAGE_SIZE}
            try:
                reply = self._call(f"submissions/?{urlencode(query)}&ordering=started_at")
                yield from (_reported(item, study_id) for item in reply["results"])
                last = reply.get("_links", {}).get("next", {"href": True})["href"] is None
            except ProlificError as error:
                if error.status == HTTPStatus.NOT_FOUND and page > 1:
                    return
                raise
            except (AttributeError, KeyError, TypeError, ValueError):
                raise ProlificError("Prolific's list of submissions cannot be read.") from None
            if last or not reply["results"]:
                return

    def approve(self, submission_ids: Sequence[str]) -> None:
        """Prolific only starts the work. Fetch the submissions to learn what it did."""
        for start in range(0, len(submission_ids), APPROVALS_A_CALL):
            batch = submission_ids[start : start + APPROVALS_A_CALL]
            self._call("submissions/bulk-approve/", {"submission_ids": batch}, batch)

    def prepare_bonuses(self, study_id: str, amounts: Mapping[str, Decimal]) -> str:
        """Pays nothing. Returns the id to give to `pay_bonuses`."""
        lines = "\n".join(f"{name},{amount:.2f}" for name, amount in amounts.items())
        body = {"study_id": study_id, "csv_bonuses": lines}
        reply = self._call("submissions/bonus-payments/", body, amounts)
        if not isinstance(reply, dict) or not reply.get("id"):
            raise ProlificError("Prolific's reply cannot be read. These bonuses were not paid.")
        return str(reply["id"])

    def pay_bonuses(self, batch_id: str) -> None:
        """Sent once, whatever happens: a second request would pay everybody again."""
        self._send(f"bulk-bonus-payments/{quote(batch_id, safe='')}/pay/", {})

    def _call(
        self, path: str, body: Mapping[str, object] | None = None, ids: Collection[str] = ()
    ) -> Any:
        attempt = 0
        while True:
            try:
                return json.loads(self._send(path, body, ids) or "null")
            except json.JSONDecodeError:
                raise ProlificError("Prolific's reply cannot be read.") from None
            except ProlificError as error:
                final = error.refused and error.status != HTTPStatus.TOO_MANY_REQUESTS
                if final or not self.patient or attempt == len(WAITS):
                    raise
            time.sleep(WAITS[attempt])
            attempt += 1

    def _send(self, path: str, body: Mapping[str, object] | None, ids: Collection[str] = ()) -> str:
        """An error quotes the reply without the token or `ids`, since viewers can read it."""
        data = None if body is None else json.dumps(body).encode()
        request = Request(
            f"{self.origin}/api/v1/{path}", data, {"Content-Type": "application/json"}
        )
        request.add_unredirected_header("Authorization", f"Token {self.token}")
        try:
            with urlopen(request, timeout=30 if self.patient else 4) as response:
                return str(response.read().decode(errors="replace"))
        except HTTPError as error:
            with error:
                detail = error.read(100_000).decode(errors="replace")
            for secret in filter(None, (self.token, *ids)):
                detail = detail.replace(secret, "…")
            if error.code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                detail = "Check the API token, and that it belongs to this study's workspace."
            raise ProlificError(
                f"Prolific answered {error.code}. {detail[:300]}", error.code
            ) from None
        except (OSError, HTTPException) as error:
            raise ProlificError(
                f"Prolific could not be reached ({type(error).__name__})."
            ) from None


def _reported(item: Mapping[str, Any], study_id: str) -> Reported:
    began, ended = (item.get(name) for name in ("started_at", "completed_at"))
    return Reported(
        item["participant_id"],
        item["id"],
        read_status(item["status"]),
        item.get("study_code") or "",
        (datetime.fromisoformat(ended) - datetime.fromisoformat(began)).total_seconds()
        if began and ended
        else None,
        remote_study=study_id,
    )
