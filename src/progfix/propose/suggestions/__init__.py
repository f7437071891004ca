"""Candidates from outside: a colleague's diff, or what another tool answers."""

from progfix.core.source import Context, Stream


def suggestions(context: Context) -> Stream | None:
    if not (context.options.suggest or context.options.suggest_from) or not context.unpatched:
        return None
    from progfix.propose.suggestions.stream import Suggestions

    return Suggestions(context)
