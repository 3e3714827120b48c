"""The local time zone, for the C library's localtime and mktime."""

import functools
import io
import struct
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 - a wall clock's reading
_FIRST, _LAST = -62_000_000_000, 253_000_000_000  # a little inside what datetime can hold

_names: dict[str, str] = {}  # C keeps pointers to these


@functools.cache
def _zone(setting: str) -> tzinfo:
    try:
        return ZoneInfo(setting.removeprefix(":"))
    except (LookupError, OSError, ValueError):
        pass
    # A rule such as CET-1CEST,M3.5.0,M10.5.0/3 is what ends a zone file, so it is read as one.
    block = struct.pack(">4sc15x6l", b"TZif", b"2", 0, 0, 0, 0, 1, 4) + bytes(6) + b"UTC\0"
    try:
        return ZoneInfo.from_file(io.BytesIO(2 * block + f"\n{setting}\n".encode()))
    except ValueError:
        return UTC


def zone_at(setting: bytes, seconds: int, local: int, daylight: int) -> tuple[int, bool, str]:
    """Returns the offset, whether it is daylight time, and its name. `daylight` picks between repeated hours."""
    zone = _zone(setting.decode(errors="replace"))
    clock = _EPOCH + timedelta(seconds=min(max(seconds, _FIRST), _LAST))
    moment = clock.replace(tzinfo=zone, fold=int(daylight == 0)) if local else zone.fromutc(clock.replace(tzinfo=zone))
    name = moment.tzname() or ""
    return (
        (moment.utcoffset() or timedelta()) // timedelta(seconds=1),
        bool(moment.dst()),
        _names.setdefault(name, name),
    )
