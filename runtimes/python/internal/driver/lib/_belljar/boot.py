"""What is done once, before the snapshot."""

import gc
import importlib
import os
import sys

from . import additions, network, system

# Imported ahead, since that is free in every call and costs only the snapshot's size.
COMMON = """
    abc argparse array ast asyncio base64 bisect calendar cmath collections concurrent.futures contextlib copy csv
    dataclasses datetime decimal enum fnmatch fractions functools glob hashlib heapq io itertools json logging math
    operator os pathlib pickle pprint queue random re secrets shutil statistics string struct tempfile textwrap
    threading time traceback typing unicodedata urllib.parse uuid warnings zoneinfo _strptime
    encodings.ascii encodings.latin_1 encodings.utf_8_sig
"""


def boot() -> None:
    network.install()
    system.install()
    import belljar  # noqa: F401, PLC0415 - before the modules that it shares a cycle with

    from . import call, failure, loops, pools, threads, zones  # noqa: F401, PLC0415 - these import socket

    threads.install()
    pools.install()
    loops.install()
    failure.install()
    for name in COMMON.split():
        importlib.import_module(name)
    system.refuse_processes()
    os.chdir("/work")
    gc.collect()
    gc.freeze()  # or the first call to end would close the streams
    call.warm_up()
    sys.executable = ""  # there is nothing that could be started
    for name in additions.PRELOAD:
        importlib.import_module(name)

    # Collections in a call then neither read nor dirty the snapshot's pages.
    gc.collect()
    gc.freeze()
