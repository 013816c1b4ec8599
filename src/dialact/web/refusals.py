"""Every 4xx answer has one shape, FastAPI's own: a list of faults, each with the field at fault."""

import json
from collections.abc import Iterable, Mapping, Sequence
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, Field
from starlette.responses import Response

from dialact.errors import DialactError

_MOST_FAULTS = 20


class Fault(BaseModel):
    loc: list[str | int] = Field(description="The field, such as `body`, `utterances`, 3, `text`.")
    msg: str
    type: str


class Faults(BaseModel):
    detail: list[Fault]


def faults_response(
    status: int, faults: Sequence[Mapping[str, Any]], headers: Mapping[str, str] | None = None
) -> Response:
    """The input is not echoed: it may be huge, private, or a value that JSON cannot hold."""

    def short(place: Iterable[str | int]) -> list[str | int]:
        return [part[:100] if isinstance(part, str) else part for part in place]

    detail = [{"loc": short(f["loc"]), "msg": f["msg"], "type": f["type"]} for f in faults[:_MOST_FAULTS]]
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


class Refusal(DialactError):
    """A mistake that has an HTTP status, and a field of the request to blame."""

    def __init__(self, status: int, field: Sequence[str | int], message: str) -> None:
        super().__init__(message)
        self.status, self.field = status, field

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        fault = {"loc": self.field, "msg": str(self), "type": HTTPStatus(self.status).name.lower()}
        return faults_response(self.status, [fault], headers)


def too_large(max_body: int) -> Response:
    return Refusal(413, ("body",), f"is larger than the limit of {max_body:,} bytes.").response()
