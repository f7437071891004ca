"""The last step of the GitHub Action: leave the findings as one comment on the pull request.

    python -I -m progfix.report.github RESULT.json COMMENT.md

It is a process of its own, so that the code under test never runs beside the token.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from github import Auth, Github, GithubException, GithubRetry, UnknownObjectException
from github.IssueComment import IssueComment
from github.PullRequest import PullRequest
from github.PullRequestComment import PullRequestComment
from requests import RequestException

from progfix.program import git
from progfix.report import markdown

MARK = "<!-- progfix -->"
PAGE, BODY_CHARACTERS = 100, 65_536  # GitHub's limits
RETRIES = 3
WAIT_SECONDS = 120  # for a rate limit to lift
UNPROCESSABLE, TOO_MANY = 422, 429

Comment = IssueComment | PullRequestComment


class Suggestion(NamedTuple):
    """In a review: some lines of one file, and what should stand in their place."""

    path: str  # as the diff names it
    first: int
    last: int
    text: str


def main(result_path: str, comment_path: str) -> None:
    """The job's summary always gets the findings, since a fork's token cannot write a comment."""
    result = json.loads(Path(result_path).read_bytes())
    if result["status"] == "error":
        body = markdown.of_error(result["error"])
    else:
        body = Path(comment_path).read_text("utf-8")
    with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as summary:
        summary.write(body)
    if not (event := json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()).get("pull_request")):
        return
    try:
        auth = Auth.Token(os.environ["GITHUB_TOKEN"])
        # Only a refusal is tried again. After a server's error or a lost answer, a comment may exist.
        retry = GithubRetry(
            total=RETRIES,
            read=0,
            status_forcelist=[TOO_MANY],
            allowed_methods=None,
            max_rate_limit_wait=WAIT_SECONDS,
        )
        address = os.environ["GITHUB_API_URL"]  # GitHub asks for a pause only between writes
        api = Github(auth=auth, base_url=address, per_page=PAGE, retry=retry, seconds_between_requests=0)
        pull = api.get_repo(os.environ["GITHUB_REPOSITORY"]).get_pull(event["number"])
        _publish(pull, event["head"]["sha"], result, f"{MARK}\n{body}")
    except (GithubException, RequestException) as error:
        cause = f"status {error.status}" if isinstance(error, GithubException) else "no answer"
        print(f"::notice::GitHub took no comment ({cause}), so progfix's findings are in the job's summary.")


def _publish(pull: PullRequest, commit: str, result: Any, body: str) -> None:
    """A suggestion is a review comment, which cannot move. So one that must move is made anew."""
    if pull.head.sha != commit:
        return  # a later push has a run of its own
    comments: list[Comment] = [*pull.get_issue_comments(), *pull.get_review_comments()]
    author = os.environ["PROGFIX_AUTHOR"]
    earlier = [x for x in comments if x.body.startswith(MARK) and x.user and x.user.login == author]
    kept = None
    if suggestion := _suggestion(pull, result):
        kept = _suggest(pull, suggestion, body, earlier)
    if kept is None:
        if kept := next((each for each in earlier if isinstance(each, IssueComment)), None):
            kept.edit(body)
        elif earlier or result["status"] != "already_passing":
            kept = pull.create_issue_comment(body)
    for each in earlier:
        if each is not kept:
            each.delete()


def _suggestion(pull: PullRequest, result: Any) -> Suggestion | None:
    """None unless the pull request has the file as it was tested, which was perhaps after a merge."""
    if not (found := result.get("patch") and of_diff(result["patch"]["diff"])):
        return None
    path, top = Path(found.path).resolve(), git.top(Path.cwd())
    if not (top and path.is_relative_to(top) and path.is_file()):
        return None
    name = path.relative_to(top).as_posix()
    try:
        held = pull.base.repo.get_contents(name, pull.head.sha)
    except UnknownObjectException:
        return None
    is_same = not isinstance(held, list) and git.is_hash_of(held.sha, path.read_bytes())
    return found._replace(path=name) if is_same else None


def _suggest(pull: PullRequest, suggestion: Suggestion, body: str, earlier: list[Comment]) -> Comment | None:
    """None if GitHub takes no suggestion there, as for a line that the pull request does not touch."""
    path, first, last, text = suggestion
    body += f"\n{markdown.fenced(text, 'suggestion')}\n"
    if len(body) > BODY_CHARACTERS:
        return None
    for each in earlier:
        if isinstance(each, PullRequestComment):
            if (each.path, each.start_line or each.line, each.line) == (path, first, last):
                each.edit(body)
                return each
    lines: dict[str, Any] = {"start_line": first, "start_side": "RIGHT"} if first < last else {}
    try:
        return pull.create_review_comment(body, pull.head.sha, path, line=last, side="RIGHT", **lines)
    except GithubException as error:
        if error.status == UNPROCESSABLE:
            return None
        raise


def of_diff(diff: str) -> Suggestion | None:
    """None unless the diff has one hunk, since a comment is tied to one run of lines."""
    lines = diff.removesuffix("\n").split("\n")
    if sum(each.startswith("@@") for each in lines) != 1 or not lines[0].startswith("--- a/"):
        return None
    rows = [each.removesuffix("\r") for each in lines[3:] if not each.startswith("\\")]
    changed = [index for index, each in enumerate(rows) if each[:1] in ("+", "-")]
    start, end = changed[0], changed[-1] + 1
    if all(each.startswith("+") for each in rows[start:end]):  # it must take the place of some line
        start, end = (start - 1, end) if start else (start, end + 1)
    first = int(lines[2].split()[1].partition(",")[0].removeprefix("-")) + start
    old = [each for each in rows[start:end] if not each.startswith("+")]
    new = "".join(f"{each[1:]}\n" for each in rows[start:end] if not each.startswith("-"))
    path = lines[0].removeprefix("--- a/").removesuffix("\t")
    return Suggestion(path, first, first + len(old) - 1, new) if old else None


if __name__ == "__main__":
    main(*sys.argv[1:])
