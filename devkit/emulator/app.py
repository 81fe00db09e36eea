"""The emulator's routes: Content Safety's own, Speech's own, and the controls under /emulator."""

from collections.abc import Iterable

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import JSONResponse

from devkit.cards import BLOCKLIST_NAME
from devkit.emulator.analysis import ServiceError
from devkit.emulator.script import Behaviour, Call, Counts, Fault, Kind
from devkit.emulator.service import Service

API_VERSIONS = ("2023-10-01", "2024-09-01")
SPEECH_API_VERSIONS = ("2024-11-15", "2025-10-15")


def create_app(key: str, blocklists: Iterable[str] = ()) -> FastAPI:
    """An emulator that accepts one key, and knows `blocklists` as well as its own."""
    defaults = Behaviour(blocklists=[BLOCKLIST_NAME, *blocklists])
    app = FastAPI(openapi_url=None)
    app.state.service = Service(defaults)

    async def admitted_body(request: Request, versions: tuple[str, ...]) -> bytes:
        body = await request.body()
        if request.headers.get("Ocp-Apim-Subscription-Key") != key:
            raise ServiceError(401, "401", "The subscription key is missing or wrong.")
        if request.query_params.get("api-version") not in versions:
            raise ServiceError(404, "404", "There is no such resource in this api-version.")
        return body

    @app.post("/contentsafety/{kind}:analyze")
    async def analyze(kind: Kind, request: Request) -> JSONResponse:
        try:
            body = await admitted_body(request, API_VERSIONS)
            return JSONResponse(await app.state.service.analyze(kind, body))
        except ServiceError as error:
            return _error_response(error, "error")

    @app.post("/speechtotext/transcriptions:transcribe")
    async def transcribe(request: Request) -> JSONResponse:
        try:
            body = await admitted_body(request, SPEECH_API_VERSIONS)
            return JSONResponse(
                await app.state.service.transcribe(body, request.headers.get("content-type", ""))
            )
        except ServiceError as error:
            return _error_response(error, "innerError")

    app.include_router(_controls(app, defaults), prefix="/emulator")
    return app


def _controls(app: FastAPI, defaults: Behaviour) -> APIRouter:
    router = APIRouter()

    def service() -> Service:
        current: Service = app.state.service
        return current

    @router.patch("/behaviour")
    async def configure(changes: Behaviour) -> None:
        service().configure(changes)

    @router.post("/faults")
    async def add_fault(fault: Fault) -> None:
        service().faults.append(fault)

    @router.delete("/faults")
    async def clear_faults() -> None:
        service().clear_faults()

    @router.get("/calls")
    async def calls() -> list[Call]:
        return list(service().calls)

    @router.get("/counts")
    async def counts() -> Counts:
        return service().counts

    @router.post("/reset")
    async def reset() -> None:
        # Calls that are still waiting finish against the old state, and are not counted in the new.
        service().clear_faults()
        service().configure(Behaviour(holding=False))
        app.state.service = Service(defaults)

    return router


def _error_response(error: ServiceError, field: str) -> JSONResponse:
    headers = {"x-ms-error-code": error.code}
    if error.retry_after is not None:
        headers["Retry-After"] = str(error.retry_after)
    return JSONResponse({field: {"code": error.code, "message": str(error)}}, error.status, headers)
