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
_SCIENCE_ALTERNATIVES = {
    "scipy": "numpy, sympy, mpmath and statistics",
    "sklearn": "numpy.linalg and numpy.polyfit",
    "statsmodels": "numpy.linalg and numpy.polyfit",
    "seaborn": "matplotlib",
    "plotly": "matplotlib",
    "polars": "pandas",
    "xlsxwriter": "openpyxl",
    "lxml": "bs4 with html.parser, or xml.etree.ElementTree",
    "PyPDF2": "pypdf",
    "cv2": "PIL",
}
_IN_SCIENCE = {
    "numpy",
    "pandas",
    "matplotlib",
    "PIL",
    "sympy",
    "openpyxl",
    "dateutil",
    "yaml",
    "tabulate",
    "bs4",
    "pypdf",
}
_FOR_THE_OPERATOR = (
    "The operator can provide it: run `belljar image build science`, "
    "then use `--image science`, or `image: science` in belljar.yaml"
)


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
    if "pandas" in additions.PACKAGES:
        return f"{advice}; use {_SCIENCE_ALTERNATIVES.get(package, 'those')} instead"
    advice += f"; use {_ALTERNATIVES.get(package, 'the standard library')} instead"
    return f"{advice}. {_FOR_THE_OPERATOR}" if package in _IN_SCIENCE else advice


def for_scheme(scheme: str) -> str:
    return NETWORK if scheme == "https" else f"unknown url type: {scheme}"
