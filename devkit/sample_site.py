"""A stand-in for a document converter's server: the files that examples/field-notes.md links to."""

import io
from collections.abc import Callable
from functools import cache
from pathlib import Path

from fastapi import FastAPI, HTTPException, Response
from fastapi.middleware.cors import CORSMiddleware

# The same as the one in `examples`, which a wheel does not have.
SAMPLE_DOCUMENT = Path(__file__).with_name("field-notes.md")
PICTURE_SIZE = (960, 640)
TIDES = b"day,high_m,low_m\nMonday,4.1,0.6\nTuesday,4.3,0.4\nWednesday,4.2,0.5\n"


def _photo(seed: int) -> bytes:
    from devkit.cards import sample_photo

    return sample_photo(seed, PICTURE_SIZE)


def _test_card() -> bytes:
    from devkit.cards import card_image

    encoded = io.BytesIO()
    card_image("violence", 6, PICTURE_SIZE).save(encoded, "PNG")
    return encoded.getvalue()


FILES: dict[str, tuple[str, Callable[[], bytes]]] = {
    "harbour.jpg": ("image/jpeg", cache(lambda: _photo(1))),
    "dunes.jpg": ("image/jpeg", cache(lambda: _photo(2))),
    "orchard.jpg": ("image/jpeg", cache(lambda: _photo(3))),
    "test-card.png": ("image/png", cache(_test_card)),
    "tides.csv": ("text/csv", lambda: TIDES),
}


def create_app() -> FastAPI:
    app = FastAPI(openapi_url=None)
    # The web app offers the sample document from another port.
    app.add_middleware(CORSMiddleware, allow_origins=["*"])

    @app.get("/sample.md")
    def document() -> Response:
        return Response(SAMPLE_DOCUMENT.read_bytes(), media_type="text/markdown")

    @app.get("/static/field-notes/{name}")
    def file(name: str) -> Response:
        if name not in FILES:
            raise HTTPException(404, "The sample site has no such file")
        media_type, content = FILES[name]
        return Response(content(), media_type=media_type)

    return app
