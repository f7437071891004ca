"""Write a template's new code, with its holes filled, as the file would write it."""

import ast
import re
from collections.abc import Iterator

from progfix_mutators.code import precedence, trees
from progfix_mutators.code.editing import Editor, Listing, Splice
from progfix_mutators.code.imports import Files, resolved
from progfix_mutators.code.writing import indentation_step, literal, renamed
from progfix_mutators.templates import template as holes
from progfix_mutators.templates.filling import Filling
from progfix_mutators.templates.matching import Bindings
from progfix_mutators.templates.template import Step, Template, hole

NOTHING = "\0"  # stands for an empty rest, until its comma has gone too
STEP = "    "  # by which templates indent


def code_of(ed: Editor, value: ast.AST | Filling | str) -> str:
    if isinstance(value, ast.AST):
        return ed.source(value)
    return value if isinstance(value, str) else value.code


class Rendering:
    def __init__(self, ed: Editor, template: Template, bound: Bindings, files: Files) -> None:
        self._ed, self._template, self._bound, self._files = ed, template, bound, files
        self._imports: list[Splice] = []

    def splices(self) -> list[Splice]:
        """None if a step cannot be taken here."""
        made = list(map(self._splice, self._template.steps))
        own = self._joined(sorted(filter(None, made), key=lambda each: each[1:3]))
        return [*own, *dict.fromkeys(self._imports)] if all(made) else []

    def _joined(self, splices: list[Splice]) -> list[Splice]:
        """The steps within one statement are one edit to their reader."""
        found = splices[:1]
        for each in splices[1:]:
            if (last := found[-1]).line == each.line and last.end <= each.start:
                text = last.text + self._ed.text[last.end : each.start] + each.text
                found[-1] = last._replace(end=each.end, text=text)
            else:
                found.append(each)
        return found

    def _splice(self, step: Step) -> Splice | None:
        ed, node = self._ed, self._bound[step.target]
        if step.action == holes.RENAME:
            name = hole(step.code[0])
            return renamed(ed, node, code_of(ed, self._bound[name]) if name else trees.name_of(step.code[0]))
        if step.action == holes.DROP:
            return ed.take_out(node)
        if step.action == holes.REMOVE:
            return ed.remove(node)
        code = self._code(step, node)
        if (outer := ed.enclosing(node, ast.JoinedStr)) and {ed.source(outer)[-1], "\\", "\n"} & set(code):
            return None
        if step.action == holes.ADD:
            assert isinstance(node, Listing)
            first = next(x for x in self._template.steps if x.action == holes.ADD and x.target is step.target)
            index = step.position and min(step.position, len(trees.items(node)))
            return ed.add(node, code, index, after_another=step is not first)
        if step.action == holes.ABOVE:
            return ed.insert_before(node, code)
        if step.action == holes.BELOW:
            return ed.insert_after(node, "\n" * isinstance(step.code[0], trees.Definition) + code)
        given = getattr(ed.parents[node], "args", ()) if isinstance(step.code[0], ast.keyword) else ()
        if node in given[:-1]:  # a keyword cannot precede the other arguments
            return None
        return precedence.put(ed, node, code)

    def _code(self, step: Step, node: ast.AST) -> str:
        text, (done, end) = self._template.written.text, step.span
        margin = indentation_step(self._ed, node) if isinstance(node, ast.stmt) else STEP
        code = ""
        for (start, stop), new in [*sorted(self._parts(step, node)), ((end, end), "")]:
            plain = text[done:start].replace(holes.HOLE, "$")  # no hole is here, but a text may have a dollar
            code += re.sub(f"(?<=\n)(?:{STEP})+", lambda x: x[0].replace(STEP, margin), plain)
            line = code.rpartition("\n")[2]
            code += new.replace("\n", "\n" + line[: len(line) - len(line.lstrip())])
            done = stop
        return re.sub(f", {NOTHING}|{NOTHING}, |{NOTHING}", "", code)

    def _parts(self, step: Step, target: ast.AST) -> Iterator[tuple[tuple[int, int], str]]:
        """The spans of the template's text that are written otherwise here."""
        ed, template, pending = self._ed, self._template, list(step.code)
        written = template.written
        while pending:
            node = pending.pop()
            if isinstance(node, ast.Starred) and hole(node.value) == holes.REST:
                yield written.span(node), ", ".join(map(ed.source, self._bound[holes.REST])) or NOTHING
            elif isinstance(node, ast.Name) and hole(node):
                yield written.span(node), self._value(node, is_whole=step.code == (node,))
            elif self._is_imported(node):
                code, needed = resolved(ed, trees.spelling(node), self._files)
                self._imports += needed
                yield written.span(node), code
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                if not written.enclosing(node, ast.JoinedStr):
                    yield written.span(node), literal(ed, node.value, target)
            else:
                if hole(node):
                    yield template.name_span(node), code_of(ed, self._bound[hole(node)])
                pending += ast.iter_child_nodes(node)

    def _is_imported(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Attribute) or not trees.is_chain(node):
            return False
        return self._template.is_module(trees.name_of(trees.parts(node)[-1])) and not hole(node)

    def _value(self, node: ast.Name, is_whole: bool) -> str:
        value, parent = self._bound[hole(node)], self._template.written.parents[node]
        code, is_argument = (
            code_of(self._ed, value),
            isinstance(parent, ast.Call) and node in trees.items(parent),
        )
        if is_whole or isinstance(value, str | ast.stmt) or isinstance(node.ctx, ast.Store):
            return code
        if is_argument and isinstance(value, ast.GeneratorExp) and trees.items(parent) == [node]:
            return code[1:-1]
        measure = precedence.rank if is_argument else precedence.written_rank  # in a call, lines may break
        rank = value.rank if isinstance(value, Filling) else measure(value)
        return f"({code})" if rank < precedence.least_rank(parent, node) else code
