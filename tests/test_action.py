"""The GitHub Action's steps, against a mock of the REST API on the loopback interface."""

import json
import os
import random
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml

from progfix.program.diff import unified
from progfix.report.github import of_diff
from repositories import SLIP, Repository

ACTION = yaml.safe_load((Path(__file__).parents[1] / "action.yml").read_text())
BOT, HEAD = "github-actions[bot]", "a" * 40


class Api(HTTPServer):
    """One pull request. Comments are by kind, which is "issues" or "pulls"."""

    def __init__(self, blob):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.blob = f"http://127.0.0.1:{self.server_port}", blob
        self.comments = {"issues": [], "pulls": []}
        self.touched, self.refusals, self.count = (
            range(100),
            [],
            0,
        )  # refusals: method, status, headers, message

    def add(self, kind, login, **fields):
        self.count += 1
        url = f"{self.root}/repos/o/r/{kind}/comments/{self.count}"
        self.comments[kind].append(
            {"id": self.count, "url": url, "user": {"login": login}, "start_line": None} | fields
        )
        return self.comments[kind][-1]

    def ours(self):
        return [(kind, x) for kind, each in self.comments.items() for x in each if x["user"]["login"] == BOT]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, content=None, headers=()):
        body = b"" if content is None else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {
            "Content-Length": len(body),
            "Content-Type": "application/json",
            **dict(headers),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def answer(self):
        api, address = self.server, urlsplit(self.path)
        path, query = address.path.removeprefix("/repos/o/r"), dict(parse_qsl(address.query))
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "{}")
        repo = {"url": f"{api.root}/repos/o/r"}
        if self.headers["Authorization"] != "token secret":
            return self.reply(401, {"message": "Bad credentials"})
        if api.refusals and api.refusals[0][0] == self.command:
            _, status, headers, message = api.refusals.pop(0)
            return self.reply(status, {"message": message}, headers)
        if len(sent.get("body", "")) > 65_536:
            return self.reply(422, {"message": "Validation Failed"})
        if found := re.fullmatch(r"/(issues|pulls)/7/comments", path):
            if self.command == "GET":
                size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
                comments, link = (
                    api.comments[found[1]],
                    f"{api.root}{address.path}?per_page={size}&page={page + 1}",
                )
                more = {"Link": f'<{link}>; rel="next"'} if comments[size * page :] else {}
                return self.reply(200, comments[size * (page - 1) : size * page], more)
            if found[1] == "pulls" and (sent["line"] not in api.touched or sent["commit_id"] != HEAD):
                return self.reply(422, {"message": "Validation Failed"})
            return self.reply(201, api.add(found[1], BOT, **sent))
        if found := re.fullmatch(r"/(issues|pulls)/comments/(\d+)", path):
            (comment,) = (each for each in api.comments[found[1]] if each["id"] == int(found[2]))
            if self.command == "DELETE":
                api.comments[found[1]].remove(comment)
                return self.reply(204)
            comment.update(sent)
            return self.reply(200, comment)
        pull = {"url": f"{repo['url']}/pulls/7", "issue_url": f"{repo['url']}/issues/7", "number": 7}
        known = {
            "": repo,
            "/pulls/7": pull | {"head": {"sha": HEAD}, "base": {"repo": repo}},
            "/contents/shop.py": {"type": "file", "sha": api.blob, "url": f"{api.root}{self.path}"},
        }
        return self.reply(200, known[path]) if path in known else self.reply(404, {"message": "Not Found"})

    do_GET = do_POST = do_PATCH = do_DELETE = answer


def step(name, folder, **variables):
    (found,) = (each for each in ACTION["runs"]["steps"] if each.get("name") == name)
    assert found["env"].keys() <= variables.keys() and "${{" not in found["run"]
    environment = os.environ | variables | {"RUNNER_TEMP": str(folder)}
    command = ["bash", "-eo", "pipefail", "-c", found["run"]]
    return subprocess.run(
        command, cwd=folder / "work", env=environment, check=True, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A runner's folder after the search, with a stand-in for the install."""
    folder = tmp_path_factory.mktemp("runner")
    repository = Repository(folder / "work")
    repository.edit(*SLIP)
    (folder / "progfix/bin").mkdir(parents=True)
    for name in ("python", "progfix"):
        (script := folder / "progfix/bin" / name).write_text(
            f'#!/bin/sh\nexec {Path(sys.executable).with_name(name)} "$@"\n'
        )
        script.chmod(0o755)
    step(
        "Look for a patch",
        folder,
        PROGFIX_ARGS="--budget 60 -- -k 'due or $(touch ran)x' -k due",
        PROGFIX_PYTHON=sys.executable,
    )
    assert not (folder / "work/ran").exists()
    (folder / "event.json").write_text(json.dumps({"pull_request": {"number": 7, "head": {"sha": HEAD}}}))
    return folder, repository.git("hash-object", "shop.py")


@pytest.fixture
def api(job, tmp_path):
    with Api(job[1]) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.summary = tmp_path / "summary.md"
        server.comment = lambda: step(
            "Comment",
            job[0],
            GITHUB_TOKEN="secret",
            PROGFIX_AUTHOR=BOT,
            GITHUB_API_URL=server.root,
            GITHUB_REPOSITORY="o/r",
            GITHUB_EVENT_PATH=str(job[0] / "event.json"),
            GITHUB_STEP_SUMMARY=str(server.summary),
            no_proxy="127.0.0.1",
        )
        yield server
        server.shutdown()


def test_one_suggestion_is_left_and_updated_in_place_among_pages_of_comments(api):
    for _ in range(130):
        api.add("pulls", "someone", body="<!-- progfix -->\nA quote", path="shop.py", line=17)
    api.add("issues", BOT, body="<!-- progfix -->\nNo patch, last time")
    api.comment()
    ((kind, first),) = api.ours()
    assert (kind, first["path"], first["line"]) == ("pulls", "shop.py", 17)
    assert first["body"].endswith("```suggestion\n    net = amount - rebate\n```\n")
    first["body"] = "<!-- progfix -->\nOlder"
    api.comment()
    assert [(each["id"], "suggestion" in each["body"]) for _, each in api.ours()] == [(first["id"], True)]
    assert len(api.comments["pulls"]) == 131


@pytest.mark.parametrize(
    "obstacle", [{"touched": ()}, {"blob": "b" * 40}], ids=["outside the diff", "merged"]
)
def test_a_patch_that_cannot_be_a_suggestion_is_a_plain_comment(api, obstacle):
    vars(api).update(obstacle)
    api.comment()
    ((kind, comment),) = api.ours()
    assert kind == "issues" and "+    net = amount - rebate" in comment["body"]


@pytest.mark.parametrize("status", [403, 429])
def test_a_rate_limit_is_waited_out(api, status):
    api.refusals = [("POST", status, {"Retry-After": 1}, "You have exceeded a secondary rate limit.")]
    api.comment()
    assert len(api.ours()) == 1


@pytest.mark.parametrize(
    "refusal",
    [
        ("POST", 403, {}, "Resource not accessible by integration"),
        ("POST", 502, {}, "Server Error"),
        ("GET", 403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 2**32}, "API rate limit exceeded"),
    ],
    ids=["a fork's token", "a server's error", "an hour's limit"],
)
def test_without_a_comment_the_findings_are_in_the_jobs_summary(api, refusal):
    api.refusals = [refusal]
    assert "::notice::GitHub took no comment" in api.comment().stdout
    assert api.ours() == [] and "+    net = amount - rebate" in api.summary.read_text()


def test_a_suggestion_gives_the_patched_file():
    lot = random.Random(0)
    for _ in range(300):
        old = [f"line {number}\n" for number in range(lot.randint(1, 12))]
        start = lot.randint(0, len(old))
        new = [*old[:start], *["-- new\n"] * lot.randint(0, 2), *old[start + lot.randint(0, 2) :]]
        if new != old:
            found = of_diff(unified("a b.py", "".join(old).encode(), "".join(new).encode()).decode())
            assert found.path == "a b.py"
            assert "".join([*old[: found.first - 1], found.text, *old[found.last :]]) == "".join(new)
