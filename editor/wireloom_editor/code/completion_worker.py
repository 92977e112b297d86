"""Answers each line `[code, line, column]` with a line of names that could go there.

It has a process of its own, because jedi would hold the editor's interpreter for a second at a
time, and imports installed extension modules to look inside them.
"""

import json
import sys
import tempfile

import jedi  # type: ignore[import-untyped]

_MOST = 200


def main() -> None:
    # jedi would import these in place of reading them.
    jedi.settings.auto_import_modules = []
    # No folder of the user's is on the path, and no project file of theirs is read.
    project = jedi.Project(tempfile.gettempdir(), sys_path=sys.path, smart_sys_path=False)
    environment = jedi.InterpreterEnvironment()
    for request in sys.stdin:
        code, line, column = json.loads(request)
        try:
            script = jedi.Script(code, project=project, environment=environment)
            names = [one.name for one in script.complete(line, column)]
        except Exception:
            # jedi gives up on some half-typed code with errors of any kind.
            names = []
        print(json.dumps(names[:_MOST]), flush=True)


if __name__ == "__main__":
    main()
