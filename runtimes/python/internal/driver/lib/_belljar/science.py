"""Fits numpy and pandas to a snapshot and to a model. Only the science image imports this."""

import io
import os
from typing import Any

import numpy as np
import pandas as pd

from . import additions, figures

# pandas would otherwise fit a frame to a terminal of 80 columns, by leaving out those in the middle.
_DISPLAY = {"display.max_columns": 40, "display.width": 240, "display.max_colwidth": 100, "display.min_rows": 20}
_DEFAULTS = {option: pd.get_option(option) for option in _DISPLAY}


def _reseed() -> None:
    np.random.seed(np.frombuffer(os.urandom(32), np.uint32))


def _describe(value: object) -> str:
    if not isinstance(value, pd.DataFrame | pd.Series):
        return figures.describe(value) or repr(value)
    options: list[Any] = ["display.unicode.east_asian_width", True]
    for option, setting in _DISPLAY.items():
        if pd.get_option(option) == _DEFAULTS[option]:
            options += option, setting
    with pd.option_context(*options):
        return repr(value)


def _warm_up() -> None:
    """Imports what the usual work would, and fills its caches."""
    for _ in range(3):
        frame = pd.read_csv(io.StringIO("day,shop,sold\n2024-01-01,a,1.5\n2024-01-02,b,2"), parse_dates=["day"])
        _describe(frame.groupby("shop")[["sold"]].sum().merge(frame, on="shop").describe())
        _describe(pd.DataFrame({"n": np.arange(2)}).sum())
        frame.to_csv()
        _reseed()
    frame.plot(x="day", y="sold", logy=True).figure.savefig(io.BytesIO())
    figures.forget()


_warm_up()
additions.hooks = additions.Hooks(fresh=_reseed, describe=_describe, finish=figures.show_all)
