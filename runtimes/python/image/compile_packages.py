"""Compiles the modules in /work/in, as they will be found in site-packages, into one archive."""

import os
import py_compile
import warnings
import zipfile
from importlib.util import cache_from_source
from sys import prefix, version_info

SITE = f"{prefix}/lib/python{version_info.major}.{version_info.minor}/site-packages/"

warnings.simplefilter("ignore")
with zipfile.ZipFile("/work/bytecode.zip", "w") as archive:
    for folder, _, names in os.walk("/work/in"):
        for source in [os.path.join(folder, name) for name in names]:
            inner = source.removeprefix("/work/in/")
            mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
            # One that does not compile, such as a template, is left to fail if it is ever imported.
            if py_compile.compile(source, "/tmp/one.pyc", SITE + inner, invalidation_mode=mode, quiet=2):
                archive.write("/tmp/one.pyc", cache_from_source(inner))
