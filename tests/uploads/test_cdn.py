"""PUBLIC_READ_BASE_URL, behind a real nginx cache."""

import os
import re
import time

import pytest

from devkit.serving import free_ports, local_url
from devkit.stack.process import Child
from testkit.programs import program
from tests.support.users import Caller, User, http, photo
from tests.support.waiting import wait_for

KEPT_SECONDS = 2
CONFIGURATION = """
daemon off; master_process off; pid {folder}/pid; events {{}}
http {{
    access_log off;
    {temporary_folders}
    proxy_cache_path {folder}/cache keys_zone=files:1m;
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass {storage}/;
            proxy_cache files;
            add_header X-Cache $upstream_cache_status always;
        }}
    }}
}}
"""


@pytest.fixture
def blob_endpoint(storage):
    return re.search(r"BlobEndpoint=([^;]+)", storage)[1]


@pytest.fixture
def cdn(blob_endpoint, tmp_path):
    [port], kinds = free_ports(1), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = " ".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
    text = CONFIGURATION.format(folder=tmp_path, temporary_folders=folders, port=port, storage=blob_endpoint)
    (tmp_path / "nginx.conf").write_text(text)
    command = [program("nginx"), "-e", "stderr", "-c", str(tmp_path / "nginx.conf")]
    with Child("nginx", command, dict(os.environ), [port], tmp_path / "log"):
        yield local_url(port)


def fetch(url):
    answer = http.get(url)
    return answer.status_code, answer.headers["x-cache"]


def test_a_public_picture_is_fetched_once_for_many_viewers_and_no_other_file_is_kept(
    start_app, cdn, blob_endpoint, space
):
    owner = User(app := start_app(PUBLIC_READ_BASE_URL=cdn), spaces=[space])
    public = owner.upload(photo(), visibility="public")

    def viewed_by_five():
        urls = [Caller(app).get(f"/preview/{public['id']}").headers["location"] for _ in range(5)]
        # The URL changes every five minutes, which may be just now.
        return len(set(urls)) == 1 and urls

    assert [fetch(url) for url in wait_for(viewed_by_five)] == [(200, "MISS")] + [(200, "HIT")] * 4
    assert public["file"]["thumbnail_url"].startswith(cdn)
    for place in ({"visibility": "private"}, {"space": space}):
        url = owner.upload(photo(), **place)["file"]["url"]
        assert url.startswith(blob_endpoint)
        through_the_cdn = url.replace(blob_endpoint, cdn)
        assert [fetch(through_the_cdn) for _ in range(2)] == [(200, "MISS")] * 2
        assert fetch(through_the_cdn.replace("private", "public"))[0] == 403


def test_a_takedown_reaches_the_cache_within_a_third_of_a_url_s_life(start_app, cdn):
    app = start_app(PUBLIC_READ_BASE_URL=cdn, READ_URL_SECONDS=3 * KEPT_SECONDS)
    upload = User(app).upload(photo(), visibility="public")
    moderator = User(app, roles=["moderator"])
    url = moderator.read(upload)["file"]["url"]
    assert http.get(url).headers["cache-control"] == f"public, max-age={KEPT_SECONDS}"

    moderator.decide(upload, "reject")
    # nginx counts in whole seconds.
    latest, served_at = time.time() + KEPT_SECONDS + 1, []

    def is_gone():
        asked_at = time.time()
        served_at.extend([asked_at] * (is_served := http.get(url).is_success))
        return not is_served

    wait_for(is_gone)
    assert all(moment <= latest for moment in served_at)
