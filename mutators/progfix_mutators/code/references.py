"""The mentions, anywhere in a project, of one member of a module or a class."""

import ast

from progfix_mutators.code import calls, names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import absolute, imports, module_name
from progfix_mutators.code.project import Mention, Project
from progfix_mutators.code.spelling import words


def members(ed: Editor, owner: ast.AST) -> list[str]:
    """What a module or a function binds; for a class, also what its methods set on `self`."""
    found = names.inside(ed, owner).bound
    if isinstance(owner, ast.ClassDef):
        stored = (node for each in trees.statements(owner) for node in trees.targets(each))
        found = found | {trees.name_of(node) for node in stored if trees.is_own(node)}
    return sorted(found)


def references(project: Project, home: Editor, owner: ast.AST, name: str) -> list[Mention]:
    """Those that are sure to mean the owner's member, whether it has one or not. Its definition is one."""
    if isinstance(owner, trees.Function):
        return _of_variable(project, home, owner, name)
    cls = owner if isinstance(owner, ast.ClassDef) else None
    rivals = [each for each in project.definitions(name) if not _is_within(each, home, cls)]
    # A name of one plain word may as well belong to an object of some library.
    is_distinct = not rivals and name not in names.COMMON and (len(words(name)) > 1 or name[0] == "_")
    own_name = cls.name if cls else module_name(home.file, project.texts).rpartition(".")[2]

    def is_sure(mention: Mention) -> bool:
        ed, node = mention
        if isinstance(node, ast.Attribute):
            if trees.is_own(node):
                return bool(cls) and (is_distinct or _is_within(mention, home, cls))
            is_foreign = not _is_of_project(project, ed, node.value)
            return trees.name_of(node.value) == own_name or (is_distinct and not is_foreign)
        if cls:
            in_body = names.runs_in(ed, node) is cls and isinstance(node, ast.Name | trees.Definition)
            return in_body or (_is_within(mention, home, cls) and names.is_listed(ed, node))
        return (ed is home or _imports(project, ed, home, name, bool(rivals))) and _is_global(ed, node)

    return list(filter(is_sure, project.mentions(name)))


def _of_variable(project: Project, ed: Editor, function: trees.Function, name: str) -> list[Mention]:
    """With the keywords by which callers give it."""
    spelt = (each for each in names.spelt(ed, name, function) if each is not function)
    variables = (each for each in spelt if isinstance(each, ast.Name | ast.arg | trees.Definition))
    found = [Mention(ed, each) for each in variables if names.home(ed, each, name) in (function, None)]
    for call in calls.callers(project, ed, function):
        found += [Mention(call.ed, each) for each in call.node.keywords if each.arg == name]
    return found


def _is_within(mention: Mention, home: Editor, cls: ast.ClassDef | None) -> bool:
    return mention.ed is home and home.enclosing(mention.node, ast.ClassDef) is cls


def _is_global(ed: Editor, node: ast.AST) -> bool:
    if isinstance(node, ast.alias) or names.is_listed(ed, node):
        return True
    name = trees.name_of(node)
    home = names.home(ed, node, name)
    imported = home and any(isinstance(each, ast.alias) for each in names.spelt(ed, name, home))
    return isinstance(node, ast.Name | trees.Definition) and (home in (None, ed.tree) or bool(imported))


def _imports(project: Project, ed: Editor, home: Editor, name: str, strictly: bool) -> bool:
    """If no other file defines the name, it may come by way of any module of the project, or of a star."""
    module = module_name(home.file, project.texts, ed)
    sources = [absolute(each, ed.file, project.texts).module for each in imports(ed) if each.name == name]
    if strictly:
        return module in sources
    if not sources:
        return not names.is_known(ed, ed.tree, name)
    return any(each.partition(".")[0] == module.partition(".")[0] for each in sources)


def _is_of_project(project: Project, ed: Editor, receiver: ast.expr) -> bool:
    """False for a literal, and for what is imported from outside the project."""
    top = project.dotted(ed, receiver).partition(".")[0]
    is_own = f"{top}.py" in project.texts or top == module_name(ed.file, project.texts, ed).partition(".")[0]
    return not isinstance(receiver, ast.Constant) and (is_own or not top)
