"""What IPython can run, progfix can, and a patch leaves IPython's own lines as they were."""

import nbformat
import pytest

from progfix.batch import notebooks


def read(folder, *sources):
    cells = [*map(nbformat.v4.new_code_cell, sources)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "n.ipynb")
    return notebooks.read(folder / "n.ipynb")


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "! pip install numpy",
            "!ls\n!pwd",
            "% time 1",
            "len?",
            "??len",
            "len??",
            "pip install numpy",
            "ls -l",
        ),
        *(
            "files = !ls\nn = len(files)",
            "a = %pwd\n!ls \\\n  -l\nb = a",
            "if True:\n    !ls",
            "cd ..",
            "pwd",
        ),
        *("\n%%bash\necho $HOME", "%%time\n!ls\na = 1", "%%timeit\nnothing", "%time a = 1\nb = a", ""),
        *(">>> a = 1\n>>> b = a", "  a = 1\n  b = a", "display(\n  1)", "get_ipython().system('ls')"),
        *("import asyncio\nawait asyncio.sleep(0)", "def f():\n    display(1)\nf()"),
    ],
)
def test_lines_of_ipython_are_passed_over_and_kept(tmp_path, cell):
    notebook, names = read(tmp_path, cell, "size = 1"), {}
    exec(notebook.code, names)
    assert names["size"] == 1
    assert notebook.code.count("\n") == len(notebook.lines)
    patched = nbformat.reads(notebook.rewritten("".join(notebook.lines).replace("size = 1", "size = 2")), 4)
    assert [each.source for each in patched.cells] == [cell, "size = 2"]


@pytest.mark.parametrize(
    "cell",
    [
        'a = """\n!hello\n%d?\n"""\n',
        "a = (7\n     %4)\n",
        "a = (1\n != 2)\n",
        "time = 1\n",
        "a = 1  # why?\n",
    ],
)
def test_python_that_looks_like_ipython_is_left_alone(tmp_path, cell):
    assert read(tmp_path, cell).code == cell
