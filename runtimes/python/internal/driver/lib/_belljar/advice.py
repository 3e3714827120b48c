"""What a model is told when it reaches for something that the sandbox does not have."""

import sys

from . import additions

NETWORK = (
    "this sandbox has no network access; use data that is in the code or in a mounted file, "
    "or fetch it outside the sandbox and pass it in"
)
PROCESSES = (
    "this sandbox cannot start processes or shell commands; do the work in Python itself, "
    "with os, shutil, pathlib, glob, re and the rest of the standard library"
)
DEADLOCK = (
    "this wait can never end: threads run one at a time in this sandbox, each to its end, and nothing is left "
    "that could wake it; produce before you consume, or use asyncio"
)

_NETWORK_MODULES = {"ssl", "_ssl", "requests", "httpx", "aiohttp", "urllib3", "websockets", "boto3", "openai"}
_ALTERNATIVES = {
    "numpy": "math, statistics, array and lists",
    "scipy": "math and statistics",
    "pandas": "csv, sqlite3, collections and statistics",
    "polars": "csv, sqlite3, collections and statistics",
    "matplotlib": "SVG written as text",
    "sympy": "fractions, decimal and math",
    "pytz": "zoneinfo",
    "dateutil": "datetime, calendar and zoneinfo",
    "bs4": "html.parser",
    "lxml": "xml.etree.ElementTree",
    "yaml": "json or tomllib",
    "pytest": "unittest or assert",
    "openpyxl": "csv, or zipfile with xml.etree.ElementTree",
}


def for_module(name: str) -> str:
    package = name.partition(".")[0]
    if package in _NETWORK_MODULES:
        return NETWORK
    if package == "_multiprocessing":
        return PROCESSES
    if package in sys.stdlib_module_names:
        return "this sandbox has no screen, terminal, processes or native libraries; use other standard modules"
    added = f" and {', '.join(additions.PACKAGES)}" if additions.PACKAGES else ""
    advice = f"this sandbox has only Python's standard library{added}, and pip cannot install more"
    return f"{advice}; use {_ALTERNATIVES.get(package, 'the standard library')} instead"


def for_scheme(scheme: str) -> str:
    return NETWORK if scheme == "https" else f"unknown url type: {scheme}"
