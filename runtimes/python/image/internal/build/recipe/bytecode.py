"""Compiles the modules in /work/in, as they will be found in a folder: bytecode.py FOLDER.

The image never changes, so its bytecode is not checked against the source when it is loaded.
"""

import os
import py_compile
import sys

SOURCES = "/work/in"


def main(destination: str) -> None:
    for folder, _, names in os.walk(SOURCES):
        for source in [os.path.join(folder, name) for name in names if name.endswith(".py")]:
            py_compile.compile(
                source,
                dfile=destination + source.removeprefix(SOURCES),
                doraise=True,
                invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
            )


main(sys.argv[1])
