"""The service's routes."""

from collections.abc import Callable, Sequence
from typing import Any

import anyio
import numpy as np
import polars as pl
from fastapi import FastAPI, Response
from pydantic import BaseModel

from dialact import __version__
from dialact.corpus import Corpus
from dialact.errors import suggest
from dialact.model import Model
from dialact.web.access import Access
from dialact.web.application import new_app
from dialact.web.refusals import Refusal
from dialact.web.serve import messages
from dialact.web.serve.dialogues import LiveDialogues
from dialact.web.serve.messages import MAX_BODY, MAX_EXPLAINED, Utterance

_MOST_PROBABILITIES = 5_000_000
_LINKS = {
    name: {"operationId": name, "parameters": {"dialogue": "$response.body#/dialogue"}}
    for name in ("add_turn", "end_live")
}
_N_WORKERS = 2
"""Whole dialogues that are worked on at once. More would share the same cores and multiply the memory."""


def _check_columns(model: Model, utterance: Utterance, *place: str | int) -> None:
    given, field = utterance.columns or {}, ("body", *place, "columns")
    for name in given.keys() - model.columns:
        raise Refusal(422, (*field, name), f"the model reads no such column.{suggest(name, model.columns)}")
    if model.initial_column and model.initial_column not in given:
        raise Refusal(422, (*field, model.initial_column), "is needed, because the model's acts start from it.")


def _corpus(model: Model, utterances: Sequence[Utterance]) -> Corpus:
    """Row for row with the request. `dialact.read` would leave out empty utterances, and shift the positions."""
    for position, utterance in enumerate(utterances):
        _check_columns(model, utterance, "utterances", position)
    rows = [(u.speaker.strip(), u.text, u.start, u.end) for u in utterances]
    schema = {"speaker": pl.String, "text": pl.String, "start": pl.Float64, "end": pl.Float64}
    table = pl.DataFrame(rows, schema, orient="row").with_columns(dialogue=pl.lit(""), act=pl.lit(None, pl.String))
    columns = (pl.Series(name, [(u.columns or {}).get(name) for u in utterances], pl.String) for name in model.columns)
    given = pl.DataFrame([column for column in columns if column.null_count() < len(rows)])
    return Corpus(table, np.array([0, len(rows)]), given)


def _tags(model: Model, request: messages.ToTag) -> messages.Tags:
    if request.probabilities and len(request.utterances) * len(model.acts) > _MOST_PROBABILITIES:
        problem = f"would be more than {_MOST_PROBABILITIES:,} numbers. Send a shorter dialogue."
        raise Refusal(422, ("body", "probabilities"), problem)
    prediction = model.predict(_corpus(model, request.utterances), probabilities=request.probabilities)
    columns = prediction.columns()
    tags = columns.select("confidence", act="predicted_act")
    if request.probabilities:
        by_act = pl.DataFrame([columns[f"predicted_p_{act}"].alias(act) for act in prediction.names if act])
        tags = tags.with_columns(by_act.to_struct("probabilities"))
    return messages.Tags.model_validate({"utterances": tags.to_dicts(), "notices": prediction.notices})


def _explanations(model: Model, request: messages.ToExplain) -> messages.Explanations:
    n = len(request.utterances)
    positions = range(n) if request.positions is None else request.positions
    if len(positions) > MAX_EXPLAINED:
        raise Refusal(422, ("body", "positions"), f"is needed for a dialogue of over {MAX_EXPLAINED:,} utterances.")
    for index, position in enumerate(positions):
        if position >= n:
            raise Refusal(422, ("body", "positions", index), f"must be less than {n}, the number of utterances.")
    found = model.explain(_corpus(model, request.utterances), positions)
    return messages.Explanations.model_validate({"explanations": [one.to_dict() for one in found]})


def service(model: Model, access: Access, max_live: int) -> FastAPI:
    app = new_app("dialact", access, MAX_BODY)
    dialogues, workers = LiveDialogues(model, max_live), anyio.CapacityLimiter(_N_WORKERS)
    # The first call builds the model's tables, which no client should wait for.
    model.live().add("")

    async def in_thread(work: Callable[[Model, Any], BaseModel], request: BaseModel) -> Response:
        text = await anyio.to_thread.run_sync(lambda: work(model, request).model_dump_json(), limiter=workers)
        return Response(text, media_type="application/json")

    @app.get("/")
    async def about() -> messages.About:
        """The model that this server runs."""
        return messages.About(
            version=__version__,
            acts=[act for act in model.acts if act],
            columns=list(model.columns),
            n_rules=len(model.rules),
            settings=model.settings,
            n_live=len(dialogues),
        )

    @app.post("/tag", response_model=messages.Tags)
    async def tag(request: messages.ToTag) -> Response:
        """Tag a whole dialogue."""
        return await in_thread(_tags, request)

    @app.post("/explain", response_model=messages.Explanations)
    async def explain(request: messages.ToExplain) -> Response:
        """Give the rules that decided each act."""
        return await in_thread(_explanations, request)

    # The live routes never yield to the event loop, so two turns of one dialogue cannot interleave.
    @app.post("/live", status_code=201, responses={201: {"links": _LINKS}})
    async def start_live() -> messages.Started:
        """Start a dialogue to be tagged turn by turn."""
        return messages.Started(dialogue=dialogues.start())

    @app.post("/live/{dialogue}/turns")
    async def add_turn(dialogue: str, turn: messages.Turn) -> messages.Heard:
        """Tag the next utterance of a live dialogue."""
        live = dialogues.use(dialogue)
        position = live.n_utterances
        if turn.position not in (None, position):
            raise Refusal(409, ("body", "position"), f"the next position in this dialogue is {position}.")
        _check_columns(model, turn)
        act, confidence, revisions = live.add(turn.text, turn.speaker, turn.start, turn.end, turn.columns)
        return messages.Heard(
            position=position,
            act=act,
            confidence=round(confidence, 4) if act else None,
            revisions=[messages.Revision(**revision._asdict()) for revision in revisions],
            next_acts=live.predict_next() if model.forecast else None,
        )

    @app.delete("/live/{dialogue}")
    async def end_live(dialogue: str) -> messages.Revisions:
        """End a live dialogue, and give its last revisions."""
        revisions = dialogues.take(dialogue).finish()
        return messages.Revisions(revisions=[messages.Revision(**revision._asdict()) for revision in revisions])

    if access.token:
        description = app.openapi()
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"token": []}]
    return app
