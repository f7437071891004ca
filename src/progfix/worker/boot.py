"""Start a worker under any interpreter, without putting progfix's libraries on its path."""

import gc
import importlib.util
import os
import sys

if __name__ == "__main__":
    gc.disable()  # imports leave little garbage, and so does a supervisor; a host turns it on again
    folder = os.path.dirname(os.path.abspath(__file__))
    if sys.path and os.path.realpath(sys.path[0]) == os.path.realpath(folder):
        del sys.path[0]
    spec = importlib.util.spec_from_file_location("_progfix_worker", os.path.join(folder, "__init__.py"))
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{spec.name}.supervisor").main(*sys.argv[1:])
