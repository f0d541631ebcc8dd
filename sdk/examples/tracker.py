"""The tools that the Python examples share. They know nothing of tokpare."""

import json
from collections.abc import Callable
from typing import Any

Issue = dict[str, Any]
ISSUES = [{"number": n, "title": f"Crash {n * n}", "state": "open" if n % 3 else "closed"} for n in range(1, 301)]
FILES = {"form.json": json.dumps(ISSUES[:20], indent=2)}


def list_issues() -> list[Issue]:
    """List every issue."""
    return ISSUES


def search_issues(words: str) -> list[Issue]:
    """Find issues by title. Case matters, and closed issues are found too."""
    return [issue for issue in ISSUES if words in str(issue["title"])]


def attachment(path: str) -> str:
    """Get what is attached to an issue."""
    return FILES[path]


def template() -> str:
    """Read the file that new issues start from."""
    return FILES["form.json"]


def delete_issue(number: int) -> str:
    """Delete an issue for good."""
    return f"deleted {ISSUES.pop(number - 1)}"


TOOLS: list[Callable[..., Any]] = [list_issues, search_issues, attachment, template, delete_issue]
