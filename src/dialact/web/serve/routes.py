"""The service's routes."""

from collections.abc import Callable, Sequence
from importlib import import_module
from io import BytesIO
from typing import Any

import anyio
import numpy as np
import polars as pl
from fastapi import FastAPI, Response
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.middleware import Middleware

from dialact import __version__
from dialact.corpus import Corpus, codes_in
from dialact.errors import suggest
from dialact.memory import without_collecting
from dialact.model import Model
from dialact.model.explain import Explainer, Explanation, Reason
from dialact.rulebook.live import Revision
from dialact.rulebook.uncoded_roles import SPEAKER
from dialact.web.access import Access
from dialact.web.application import new_app
from dialact.web.refusals import Refusal
from dialact.web.serve import messages
from dialact.web.serve.admission import Admission
from dialact.web.serve.dialogues import LiveDialogues
from dialact.web.serve.messages import MAX_BODY, MAX_EXPLAINED, Utterance

_MOST_PROBABILITIES = 5_000_000
_MOST_EXPLAINED_BYTES = 100 << 20
_VERDICT = tuple(messages.Verdict.model_fields)
_LINKS = {
    name: {"operationId": name, "parameters": {"dialogue": "$response.body#/dialogue"}}
    for name in ("add_turn", "end_live")
}


def _columns(model: Model) -> list[str]:
    """Those that rules read, and those that name a role which gets no act."""
    return list(dict.fromkeys([*model.columns, *(name for name in model.uncoded if name != SPEAKER)]))


def _with_codes(model: Model, answer: dict[str, Any]) -> dict[str, Any]:
    return answer | {"codes": codes_in(answer["act"]) if model.codes and answer["act"] else None}


def _revisions(model: Model, revisions: Sequence[Revision]) -> list[messages.Revision]:
    return [messages.Revision(**_with_codes(model, revision._asdict())) for revision in revisions]


def _check_columns(model: Model, utterance: Utterance, *place: str | int) -> None:
    given, field = utterance.columns or {}, ("body", *place, "columns")
    for name in given.keys() - _columns(model):
        raise Refusal(422, (*field, name), f"the model reads no such column.{suggest(name, _columns(model))}")
    if model.initial_column and model.initial_column not in given:
        raise Refusal(422, (*field, model.initial_column), "is needed, because the model's acts start from it.")


def _corpus(model: Model, utterances: Sequence[Utterance]) -> Corpus:
    """Row for row with the request. `dialact.read` would leave out empty utterances, and shift the positions."""
    for position, utterance in enumerate(utterances):
        _check_columns(model, utterance, "utterances", position)
    rows = [(u.speaker.strip(), u.text, u.start, u.end) for u in utterances]
    schema = {"speaker": pl.String, "text": pl.String, "start": pl.Float64, "end": pl.Float64}
    table = pl.DataFrame(rows, schema, orient="row").with_columns(dialogue=pl.lit(""), act=pl.lit(None, pl.String))
    columns = (pl.Series(n, [(u.columns or {}).get(n) for u in utterances], pl.String) for n in _columns(model))
    given = pl.DataFrame([column for column in columns if column.null_count() < len(rows)])
    return Corpus(table, np.array([0, len(rows)]), given)


def _tags(model: Model, request: messages.ToTag) -> bytes:
    """The JSON of `messages.Tags`. As Python objects it would take ten times the memory."""
    if request.probabilities and len(request.utterances) * len(model.acts) > _MOST_PROBABILITIES:
        problem = f"would be more than {_MOST_PROBABILITIES:,} numbers. Send a shorter dialogue."
        raise Refusal(422, ("body", "probabilities"), problem)
    corpus = _corpus(model, request.utterances)
    prediction = model.predict(corpus, probabilities=request.probabilities)
    columns = prediction.columns()
    tags = columns.select(pl.col("predicted_act").alias("act"), "confidence", codes=None, probabilities=None)
    if request.probabilities:
        acts = filter(None, prediction.codes or prediction.names)
        by_act = pl.DataFrame([columns[f"predicted_p_{act}"].alias(act) for act in acts]).to_struct()
        tags = tags.with_columns(probabilities=pl.when(pl.Series(~model.skipped(corpus))).then(by_act))
    if model.codes:
        lists = pl.Series([codes_in(name) if name else None for name in prediction.names], dtype=pl.List(pl.String))
        tags = tags.with_columns(codes=lists.gather(prediction.acts))
    text = BytesIO()
    text.write(b'{"utterances":')
    tags.write_json(text)
    text.write(b',"notices":%b}' % to_json(prediction.notices))
    return text.getvalue()


class _Answers:
    """Writes the JSON of `messages.Explained`. Rules are most of it, and recur, so each is encoded once."""

    def __init__(self, model: Model) -> None:
        self._model, self._heads = model, dict[object, bytes]()

    def _reason(self, reason: Reason) -> bytes:
        if (head := self._heads.get(key := (reason.number, reason.english, reason.before))) is None:
            del (fields := reason.to_dict())["spans"], fields["effect"]
            head = self._heads[key] = to_json(fields)[:-1]
        spans = b",".join(map(b"[%d,%d,%d]".__mod__, reason.spans))
        return b'%b,"spans":[%b],"effect":%b}' % (head, spans, to_json(reason.effect))

    def _verdict(self, explanation: Explanation, **more: object) -> bytes:
        """Without its closing brace."""
        fields = to_json({name: value for name, value in explanation.summary().items() if name in _VERDICT} | more)
        return b'%b,"reasons":[%b]' % (fields[:-1], b",".join(map(self._reason, explanation.reasons)))

    def __call__(self, explanation: Explanation) -> bytes:
        confidence = None if explanation.is_skipped else explanation.confidence
        more = _with_codes(self._model, {"act": explanation.act, "confidence": confidence, "position": explanation.row})
        by_code = (b"%b:%b}" % (to_json(code), self._verdict(own)) for code, own in explanation.codes.items())
        return b'%b,"by_code":{%b}}' % (self._verdict(explanation, **more), b",".join(by_code))


@without_collecting()
def _explanations(model: Model, request: messages.ToExplain) -> bytes:
    """The JSON of `messages.Explanations`, made one at a time."""
    n = len(request.utterances)
    positions = range(n) if request.positions is None else request.positions
    if len(positions) > MAX_EXPLAINED:
        raise Refusal(422, ("body", "positions"), f"is needed for a dialogue of over {MAX_EXPLAINED:,} utterances.")
    for index, position in enumerate(positions):
        if position >= n:
            raise Refusal(422, ("body", "positions", index), f"must be less than {n}, the number of utterances.")
    explainer, text = Explainer(model, model.read(_corpus(model, request.utterances)), positions), BytesIO()
    text.write(b'{"explanations":[')
    answer = _Answers(model)
    for index, position in enumerate(positions):
        text.write(b"," * (index > 0) + answer(explainer.explain(position)))
        if text.tell() > _MOST_EXPLAINED_BYTES:
            problem = f"would give more than {_MOST_EXPLAINED_BYTES >> 20} MiB of explanations. Ask for fewer."
            raise Refusal(422, ("body", "positions"), problem)
    text.write(b"]}")
    return text.getvalue()


def service(model: Model, access: Access, max_live: int) -> FastAPI:
    app = new_app("dialact", access, MAX_BODY)
    # Innermost, so that only requests that passed the guards wait for a turn.
    app.user_middleware.append(Middleware(Admission, costly=("/tag", "/explain")))
    dialogues = LiveDialogues(model, max_live)
    # The first call builds the model's tables and loads SciPy, which no client should wait for.
    import_module("scipy.sparse")
    model.live().add("")
    _ = model.familiarity

    async def in_thread(work: Callable[[Model, Any], bytes], request: BaseModel) -> Response:
        return Response(await anyio.to_thread.run_sync(work, model, request), media_type="application/json")

    @app.get("/")
    async def about() -> messages.About:
        """The model that this server runs."""
        return messages.About(
            version=__version__,
            acts=[act for act in model.acts if act],
            several=bool(model.codes),
            uncoded={name: list(roles) for name, roles in model.uncoded.items()},
            definitions=dict(model.definitions),
            columns=_columns(model),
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
            **_with_codes(model, {"act": act}),
            confidence=round(confidence, 4) if act else None,
            revisions=_revisions(model, revisions),
            next_acts=live.predict_next() if model.forecast else None,
        )

    @app.delete("/live/{dialogue}")
    async def end_live(dialogue: str) -> messages.Revisions:
        """End a live dialogue, and give its last revisions."""
        revisions = dialogues.take(dialogue).finish()
        return messages.Revisions(revisions=_revisions(model, revisions))

    if access.token:
        description = app.openapi()
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"token": []}]
    return app
