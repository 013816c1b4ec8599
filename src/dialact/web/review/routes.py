"""The review page's routes. They serve that page alone, and may change with it."""

from importlib.resources import files
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Header, Response
from pydantic import Field

from dialact.web.access import Access
from dialact.web.application import Body, new_app
from dialact.web.refusals import Refusal
from dialact.web.review import views
from dialact.web.review.export import export
from dialact.web.review.session import Order, Session
from dialact.web.review.views import Json

MAX_BODY = 1 << 20
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


class Place(Body):
    order: Order = "doubt"
    start: int | None = None
    """Where to look from. Default: the head of the order."""
    skip: bool = False


class Choice(Body):
    row: int
    act: str = Field(max_length=10_000, examples=["thank"])
    """Always named, even to accept, because retraining may change the suggestion after the person saw it."""
    replaces: int | None = None
    """The decision that the person saw on this line."""
    then: Place = Place()


class Undoing(Body):
    row: int
    decision: int


class NewAct(Body):
    act: str = Field(max_length=200)


class RuleText(Body):
    rule: str = Field(max_length=10_000, examples=["da:_>thank <- u_mem:thanks@[0]."])


def _api(session: Session) -> APIRouter:
    async def same_review(review: Annotated[str, Header()]) -> None:
        if review != session.name:
            raise Refusal(409, ("header", "review"), "The server now holds other data. Reload this page.")

    def checked(row: int, *field: str) -> int:
        if not 0 <= row < len(session.corpus):
            raise Refusal(422, field, f"must be between 0 and {len(session.corpus) - 1}.")
        return row

    def check_place(place: Place, *field: str) -> None:
        checked(place.start or 0, "body", *field, "start")

    def next_view(place: Place, otherwise: int) -> Json:
        row = session.next_row(place.order, place.start, place.skip)
        return views.view(session, otherwise if row is None else row) | {"is_finished": row is None}

    api = APIRouter(prefix="/api", dependencies=[Depends(same_review)])

    @api.get("/lines/{row}")
    def line(row: int) -> Json:
        return views.view(session, checked(row, "path", "row"))

    @api.get("/reasons/{row}")
    def reasons(row: int) -> Json:
        return views.reasons(session, checked(row, "path", "row"))

    @api.post("/next")
    def next_line(place: Place) -> Json:
        check_place(place)
        return next_view(place, place.start or 0)

    @api.post("/decisions")
    def decide(choice: Choice) -> Json:
        check_place(choice.then, "then")
        decision = session.decide(checked(choice.row, "body", "row"), choice.act, choice.replaces)
        return next_view(choice.then, choice.row) | {"decision": decision.id}

    @api.post("/undo")
    def undo(undoing: Undoing) -> Json:
        session.undo(checked(undoing.row, "body", "row"), undoing.decision)
        return views.view(session, undoing.row)

    @api.post("/acts")
    def add_act(new: NewAct) -> Json:
        return {"act": session.add_act(new.act)}

    @api.post("/retrain", status_code=202)
    def retrain() -> Json:
        session.retrain()
        return views.status(session)

    @api.delete("/retrained")
    def forget_retraining() -> Json:
        session.forget_retraining()
        return views.status(session)

    @api.post("/trial")
    def try_rule(text: RuleText) -> Json:
        return views.trial(session, session.parse(text.rule))

    @api.post("/rules")
    def keep_rule(text: RuleText) -> Json:
        session.keep_rules(text.rule)
        return views.status(session)

    @api.delete("/rules/{number}")
    def remove_rule(number: int) -> Json:
        session.remove_rule(number)
        return views.status(session)

    @api.post("/export")
    def write_files() -> Json:
        return {"paths": [bytes(path).decode(errors="replace") for path in export(session)]}

    return api


def review_page(session: Session, access: Access) -> FastAPI:
    app = new_app("dialact review", access, MAX_BODY, has_page=True)
    page = {entry.name: entry.read_bytes() for entry in (files(__package__) / "page").iterdir()}

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return await part("index.html")

    @app.get("/page/{name}", include_in_schema=False)
    async def part(name: str) -> Response:
        if name not in page:
            raise Refusal(404, ("path", "name"), "Not Found")
        return Response(page[name], media_type=_MEDIA_TYPES[name.rpartition(".")[2]])

    @app.get("/api/status")
    def status() -> Json:
        return views.status(session)

    app.include_router(_api(session))
    return app
