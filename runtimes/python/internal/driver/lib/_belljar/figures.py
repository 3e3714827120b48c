"""Turns matplotlib's figures into PNG files in /work, where a notebook would show them."""

import atexit
import itertools
import logging
import os
import weakref
from functools import wraps
from typing import Any

from matplotlib import font_manager, mathtext, pyplot
from matplotlib._pylab_helpers import Gcf
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.figure import Figure

from . import patch

# For the characters that the chosen font lacks.
_FALLBACKS = [font_manager.findfont(family) for family in ("DejaVu Sans", "WenQuanYi Micro Hei")]

_numbers = itertools.count(1)
_saved: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_said: set[str] = set()
_savefig, _find_fonts = Figure.savefig, font_manager.FontManager._find_fonts_by_props


def _show(figure: Any) -> str:
    """Returns the file that has the figure as it is now, which may be one that the script saved."""
    if figure.stale or not os.path.exists(_saved.get(figure, "")):
        path = next(path for n in _numbers if not os.path.lexists(path := f"/work/figure-{n}.png"))
        figure.savefig(path, format="png", bbox_inches="tight")
    return _saved[figure]


def _show_and_close(manager: Any) -> None:
    figure = manager.canvas.figure
    try:
        if len(figure.get_children()) > 1:  # more than its background
            _show(figure)
    finally:
        Gcf.destroy(manager)


def show_all() -> None:
    for number in sorted(Gcf.figs):
        _show_and_close(Gcf.figs[number])


def describe(value: object) -> str | None:
    return f"{value!r} in {_show(value)}" if isinstance(value, Figure) else None


@wraps(_savefig)
def _save_and_note(figure: Any, fname: Any, **options: Any) -> None:
    _savefig(figure, fname, **options)
    path = os.path.abspath(os.fsdecode(fname)) if isinstance(fname, str | os.PathLike) else ""
    if path.startswith("/work/") and path.lower().endswith((".png", ".jpg", ".jpeg")):
        _saved[figure], figure.stale = path, False


def _find_fonts_with_fallbacks(manager: Any, prop: Any, fontext: str = "ttf", *args: Any, **options: Any) -> list[str]:
    found = _find_fonts(manager, prop, fontext, *args, **options)
    return list(dict.fromkeys(found + _FALLBACKS if fontext == "ttf" else found))


def _is_news(record: logging.LogRecord) -> bool:
    """A missing font is otherwise reported for every label."""
    if (message := record.getMessage()) in _said:
        return False
    _said.add(message)
    return True


def forget() -> None:
    """Closes every figure and font, since a snapshot keeps no open file."""
    pyplot.close("all")
    font_manager._get_font.cache_clear()
    mathtext.MathTextParser._parse_cached.cache_clear()
    parser = mathtext.MathTextParser._parser
    parser._state_stack, parser._em_width_cache = [], {}
    parser._expression.reset_cache()


patch(Figure, savefig=_save_and_note)
patch(FigureManagerBase, show=_show_and_close)
patch(font_manager.FontManager, _find_fonts_by_props=_find_fonts_with_fallbacks)
logging.getLogger(font_manager.__name__).addFilter(_is_news)
atexit.unregister(Gcf.destroy_all)
