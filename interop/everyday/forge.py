"""A git server: the real `git http-backend`, and the batch API of LFS."""

import json
import subprocess
from base64 import b64encode
from pathlib import Path

from .mock import Request, Response
from .toolbox import GIT_WITHOUT_SETTINGS, PATIENCE, host_environment, outside

REPOSITORY = "/acme/app.git"
LFS = f"{REPOSITORY}/info/lfs"
LFS_JSON = "application/vnd.git-lfs+json"


def basic(name: str, password: str) -> str:
    return f"Basic {b64encode(f'{name}:{password}'.encode()).decode()}"


class Forge:
    """Holds one repository, with a README on `main`."""

    def __init__(self, root: Path, authorization: str | None = None) -> None:
        self.large_files: dict[str, bytes] = {}
        self.repository = root / REPOSITORY[1:]
        self._root, self._authorization = root, authorization
        seed = root / "seed"
        outside("git", "init", "--initial-branch=main", seed)
        (seed / "README").write_text("hello\n")
        outside("git", "add", ".", cwd=seed)
        outside("git", "commit", "--message=First", cwd=seed)
        outside("git", "clone", "--bare", seed, self.repository)

    def subjects(self) -> list[str]:
        return outside("git", "log", "--format=%s", "main", cwd=self.repository).splitlines()

    def __call__(self, request: Request) -> Response:
        if self._authorization not in [None, request.headers["Authorization"]]:
            return Response(status=401, headers={"WWW-Authenticate": 'Basic realm="forge"'})
        return self._lfs(request) if request.target.startswith(LFS) else self._git(request)

    def _git(self, request: Request) -> Response:
        path, _, query = request.target.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self._root),
            "GIT_HTTP_EXPORT_ALL": "1",
            # With a user, the backend accepts a push: only Lictor stands in its way.
            "REMOTE_USER": "coder",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_LENGTH": str(len(request.body)),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "HTTP_GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"],
            input=request.body,
            env={**host_environment(), **GIT_WITHOUT_SETTINGS, **variables},
            capture_output=True,
            timeout=PATIENCE,
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(body, int(headers.pop("Status", "200")[:3]), headers)

    def _lfs(self, request: Request) -> Response:
        last = request.target.rpartition("/")[2]
        if last == "batch":
            asked, base = json.loads(request.body), f"https://{request.headers['Host']}{LFS}"
            for file in asked["objects"]:
                file["actions"] = {asked["operation"]: {"href": f"{base}/objects/{file['oid']}"}}
                if asked["operation"] == "upload":
                    file["actions"]["verify"] = {"href": f"{base}/verify"}
            return Response.of({"objects": asked["objects"]}, LFS_JSON)
        if last == "verify":
            return Response.of({"ours": [], "theirs": []}, LFS_JSON)
        if request.method == "PUT":
            self.large_files[last] = request.body
            return Response()
        return Response(self.large_files[last])
