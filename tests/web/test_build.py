"""What is generated matches its source, and the package is fit to install."""

import gzip
import json
import shutil
import sys
from pathlib import Path

import pytest

from devkit.webapp import BUILT_APP
from tests.support import CHECKOUT
from tests.web.helpers import WEB, photo, run

pytestmark = pytest.mark.usefixtures("workspace")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_committed_app_is_what_the_source_builds(tmp_path):
    run("vite", "build", "--outDir", tmp_path, cwd=WEB / "app")
    built, committed = contents(tmp_path), contents(BUILT_APP)
    stale = [name for name in built | committed if built.get(name) != committed.get(name)]
    assert stale == [], "Run `make web`, and commit devkit/static"


def test_the_clients_types_are_what_the_api_describes(tmp_path):
    run("node", "generate-types.js", tmp_path / "schema.ts", PYTHON=sys.executable)
    committed = (WEB / "client" / "src" / "schema.ts").read_text()
    assert (tmp_path / "schema.ts").read_text() == committed, "Run `npm run types` in web/"


def test_the_lock_file_names_no_registry():
    packages = json.loads((WEB / "package-lock.json").read_text())["packages"].values()
    assert {package["resolved"] for package in packages if "resolved" in package} == {"app", "client"}


def test_the_client_is_under_15_kb_gzipped_without_centrifuge(project):
    [client] = [path for path in project.glob("dist/assets/*.js") if b"Idempotency-Key" in path.read_bytes()]
    size = len(gzip.compress(client.read_bytes()))
    print(f"The client is {size} bytes gzipped")
    assert size < 15_000
    assert client.read_text().isascii(), "A site that imports no messages bundles none"


def test_a_site_that_does_not_use_uppy_installs_and_bundles_none_of_it(project):
    installed = json.loads((project / "package-lock.json").read_text())["packages"]
    assert [name for name in installed if "uppy" in name] == []
    bundles = list(project.glob("dist/assets/*.js"))
    assert bundles and not any(b"uppy" in path.read_bytes().lower() for path in bundles)


def test_the_manifest_at_the_root_describes_the_same_package_as_the_clients():
    root = json.loads((CHECKOUT / "package.json").read_text().replace("web/client/", ""))
    client = json.loads((WEB / "client" / "package.json").read_text())
    tools = json.loads((WEB / "package.json").read_text())["devDependencies"]
    client["devDependencies"]["typescript"] = tools["typescript"]
    assert root.pop("scripts") == {"prepare": client.pop("scripts")["build"]}
    assert root == client | {"//": root["//"]}


def test_the_client_installs_from_a_git_url_and_uploads_a_file(dev, project, site, open_page, tmp_path):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("Needs a git clone, not an archive")
    for name in ("package.json", "client.html", "client.ts"):
        shutil.copy(Path(__file__).with_name("project") / name, tmp_path)
    # npm passes only its environment on to the installation of the clone's own tools.
    quickly = {"npm_config_prefer_offline": "true", "npm_config_audit": "false"}
    run("npm", "install", f"git+{CHECKOUT.as_uri()}", cwd=tmp_path, **quickly)
    assert (tmp_path / "node_modules/airlock-client/web/client/dist/uppy.d.ts").exists()
    (tmp_path / "client.html").rename(tmp_path / "index.html")
    run("vite", "build", "--base", "./", "--outDir", project / "dist" / "from-git", cwd=tmp_path)

    page = open_page(f"{site}/pages/from-git/")
    page.set_input_files("input", photo())
    send = "options => new Airlock(options).upload(document.querySelector('input').files[0]).outcome"
    assert page.evaluate(send, {"url": dev.api_url, "token": dev.token()})["status"] == "approved"


def test_the_packed_client_brings_its_types(project):
    options = ["--strict", "--module", "nodenext", "--target", "es2022", "--skipDefaultLibCheck"]
    (project / "tsconfig.json").write_text('{"compilerOptions": {"types": []}, "files": ["client.ts"]}')
    assert run("tsc", "--noEmit", *options, cwd=project) == ""
