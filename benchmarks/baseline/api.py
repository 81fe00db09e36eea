"""The baseline's web server: `python -m benchmarks.baseline.api PORT`."""

import os
import sys
import uuid
from typing import Annotated

import jwt
import uvicorn
from fastapi import Body, FastAPI, Header
from psycopg_pool import ConnectionPool

from benchmarks.baseline import container
from devkit.serving import KEEP_ALIVE_SECONDS, LOOPBACK

app = FastAPI()
database = ConnectionPool(os.environ["DATABASE_URL"], min_size=8, open=True)
blobs = container()


@app.post("/api/uploads", status_code=201)
def upload(photo: Annotated[bytes, Body()], authorization: Annotated[str, Header()]) -> dict[str, str]:
    token = authorization.removeprefix("Bearer ")
    claims = jwt.decode(token, os.environ["AUTH_JWT_SECRET"], ["HS256"], audience=os.environ["AUTH_AUDIENCE"])
    upload_id = uuid.uuid4().hex
    blobs.upload_blob(upload_id, photo)
    with database.connection() as connection:
        connection.execute("INSERT INTO tasks (id, owner) VALUES (%s, %s)", [upload_id, claims["sub"]])
        connection.execute("NOTIFY tasks")
    return {"id": upload_id}


if __name__ == "__main__":
    uvicorn.run(
        app, host=LOOPBACK, port=int(sys.argv[1]), access_log=False, timeout_keep_alive=KEEP_ALIVE_SECONDS
    )
