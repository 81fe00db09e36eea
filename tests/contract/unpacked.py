"""The deployed package, unpacked beside a Python 3.13 that has only Microsoft's worker library."""

import json
import os
import shutil
import subprocess
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from devkit.tokens import mint_token
from tests.support import CHECKOUT
from tests.support.stack import JWT_SECRET, clean_environment

BASE_URL = "http://127.0.0.1:7071"
ENVIRONMENT = CHECKOUT / ".venv-3.13"
PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"


class Package:
    def __init__(self, folder):
        if not (ENVIRONMENT / PYTHON).exists():
            pytest.skip("Needs Python 3.13: put python3.13 on PATH, and run `make setup`")
        self.zip, self.app, self._bare = folder / "airlock.zip", folder / "wwwroot", folder / "python"
        subprocess.run([ENVIRONMENT / PYTHON, "-m", "devkit.package", self.zip], cwd=CHECKOUT, check=True)
        with zipfile.ZipFile(self.zip) as archive:
            archive.extractall(self.app)
            self.sizes = {member.filename: member.file_size for member in archive.infolist()}
        subprocess.run([ENVIRONMENT / PYTHON, "-m", "venv", "--without-pip", self._bare], check=True)
        (library,) = ENVIRONMENT.glob("lib/python3.13/site-packages/azure_functions_runtime")
        shutil.copytree(library, self._bare / library.relative_to(ENVIRONMENT))

    @contextmanager
    def worker(self, **settings):
        command = [self._bare / PYTHON, "-I", Path(__file__).with_name("worker.py"), self.app]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=clean_environment() | settings, cwd=self.app, **pipes) as process:
            try:
                yield Worker(process)
            finally:
                process.kill()


class Worker:
    def __init__(self, process):
        self._process = process
        self.triggers = self._answer()
        self.invoked, self.kept_lines, self.dropped_lines = set(), [], []

    def invoke(self, name, value):
        print(json.dumps([name, value]), file=self._process.stdin, flush=True)
        answer = self._answer()
        assert "failure" not in answer, answer
        self.invoked.add(name)
        self.kept_lines += answer["kept"]
        self.dropped_lines += answer["dropped"]
        return answer

    def api(self, method, path, body=None):
        token = mint_token({"AUTH_JWT_SECRET": JWT_SECRET}, "sample-user", roles=["importer", "admin"])
        headers = {"authorization": f"Bearer {token}", "content-type": "application/json"}
        text = json.dumps(body) if body else ""
        answer = self.invoke(
            "api", {"method": method, "url": BASE_URL + path, "headers": headers, "body": text}
        )
        assert answer["status"] < 300, answer
        return json.loads(answer["body"])

    def _answer(self):
        line = self._process.stdout.readline()
        assert line, "The worker ended: see its captured stderr"
        return json.loads(line)
