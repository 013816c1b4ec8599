"""What both servers share: guards, limits and the wording of refusals."""

from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, model_validator
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import Response

from dialact import __version__
from dialact.errors import DialactError
from dialact.files import OutputError
from dialact.web.access import Access, Guard
from dialact.web.refusals import Faults, Refusal, faults_response, too_large

_MOST_FIELDS = 50


class Body(BaseModel):
    """A misspelt field or a value of another type is refused, never dropped or converted."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, value: Any) -> Any:
        # Each unknown field would become a fault of its own.
        if isinstance(value, dict) and len(value) > _MOST_FIELDS:
            raise ValueError(f"has more than {_MOST_FIELDS} fields")
        return value


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


def new_app(title: str, access: Access, max_body: int, has_page: bool = False) -> FastAPI:
    app = FastAPI(
        title=title,
        version=__version__,
        # These two pages load their scripts from the network.
        docs_url=None,
        redoc_url=None,
        # Variables in the environment could otherwise send requests' contents to a collector.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        responses={"4XX": {"model": Faults, "description": "The request was refused."}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=max_body)
    app.add_middleware(Guard, access=access, has_page=has_page, max_body=max_body)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return Refusal(415, ("header", "content-type"), "must be application/json.").response()
        return faults_response(422, error.errors())

    @app.exception_handler(DialactError)
    async def mistaken(request: Request, error: DialactError) -> Response:
        if isinstance(error, OutputError):
            return Refusal(507, (), str(error)).response()
        return (error if isinstance(error, Refusal) else Refusal(422, ("body",), str(error))).response()

    @app.exception_handler(HTTPException)
    async def unanswerable(request: Request, error: HTTPException) -> Response:
        if error.status_code == 413:
            return too_large(max_body)
        field = {404: "path", 405: "method"}.get(error.status_code, "body")
        return Refusal(error.status_code, (field,), error.detail).response(error.headers)

    return app
