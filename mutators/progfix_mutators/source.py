"""The one walk over a file's tree, which gives each node its site and each name its scope."""

import dataclasses
import functools
import re
from collections.abc import Collection

import libcst as cst

from progfix_mutators.document import Document
from progfix_mutators.edit import Facts
from progfix_mutators.site import Scope, Site

CONSTANTS = ("True", "False", "None")
_FIELDS_NOT_EDITED = re.compile(
    "whitespace|_lines$|^(lpar|rpar|[lr]brac.*|.*comma|semicolon|.*colon|dot|equal|header|footer|annotation|"
    "returns|type_parameters|operator|attr|keyword|asynchronous|star|posonly_ind|names|module|relative|"
    "separator)$"
)
_BINDS_ITS_NAME = (cst.ExceptHandler, cst.ExceptStarHandler, cst.AsName, cst.MatchAs, cst.MatchStar)
_UNPACKS = (cst.Tuple, cst.List, cst.Element, cst.StarredElement, cst.AsName)
_OPENS_SCOPE = (cst.FunctionDef, cst.ClassDef, cst.Lambda, cst.BaseComp)
_STATEMENTS = (cst.BaseSmallStatement, cst.BaseStatement, cst.ExceptHandler, cst.ExceptStarHandler)


class Source(Document[Site]):
    def __init__(self, text: str, facts: Facts | None = None, lines: Collection[int] | None = None) -> None:
        """With `lines`, only statements that start on those lines are sure to have sites."""
        super().__init__(text, facts, lines)
        self.root = self._visit(self.tree, None, "", Scope(None), 0, False)
        for site in self.root.find(cst.Name):
            site.scope.home_of(site.text).uses.setdefault(site.text, []).append(site)
        for line in self.skipped:
            self.by_line.pop(line, None)

    def _visit(
        self, node: cst.CSTNode, parent: Site | None, field: str, scope: Scope, line: int, stored: bool
    ) -> Site:
        site = self.by_node[node] = Site(self, node, parent, field, scope)
        if isinstance(node, _STATEMENTS):
            line = self.first_line(node)
        site.line, site.stored = line, stored
        self.by_line.setdefault(line, []).append(site)
        inside = self._enter(site)
        if isinstance(node, cst.Expr) and isinstance(node.value, cst.SimpleString | cst.ConcatenatedString):
            return site  # a docstring
        for name, binds in _fields(type(node)):
            value = getattr(node, name)
            for child in value if isinstance(value, list | tuple) else (value,):
                if isinstance(child, cst.CSTNode):
                    where = scope if name in ("decorators", "bases") else inside
                    stores = binds or (stored and isinstance(node, _UNPACKS))
                    site.children.append(self._visit(child, site, name, where, line, stores))
        return site

    def _enter(self, site: Site) -> Scope:
        """Note what the node binds, and return the scope of its children."""
        node, scope = site.node, site.scope
        if isinstance(node, cst.Name) and site.stored and node.value not in scope.declared:
            statement = next(x for x in site.ancestors() if x.line != site.line or x.field == "body")
            whole = isinstance(statement.node, cst.BaseSmallStatement)
            scope.bound.setdefault(node.value, statement.inner[1] if whole else site.inner[1])
        elif isinstance(node, cst.Param):
            scope.bound[node.name.value] = 0
        elif isinstance(node, cst.Global | cst.Nonlocal) and scope.owner:
            scope.declared |= {each.name.value for each in node.names}
        elif isinstance(node, _OPENS_SCOPE):
            return Scope(site)
        elif type(node).__name__ in ("FormattedString", "TemplatedString"):  # older libcst lacks the second
            site.quotes += site.text[-1]
        return scope


@functools.cache
def _fields(node_type: type) -> list[tuple[str, bool]]:
    """The fields that hold what may be edited, and whether each binds a name."""
    names = [each.name for each in dataclasses.fields(node_type) if not _FIELDS_NOT_EDITED.search(each.name)]
    return [
        (name, name in ("target", "asname", "name", "rest"))
        for name in names
        if name != "name" or issubclass(node_type, _BINDS_ITS_NAME)
        if (node_type, name) != (cst.MatchKeywordElement, "key")  # an attribute
    ]
