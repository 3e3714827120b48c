"""What scripts expect of a POSIX system and WASI lacks: a user, a build configuration, processes."""

import errno
import hashlib
import os
import subprocess
import sys
import types
import uuid
from collections import namedtuple
from collections.abc import Buffer
from importlib.machinery import SourceFileLoader
from typing import NoReturn

from . import advice, patch

_User = namedtuple("_User", "pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell")
_USER = _User("sandbox", "x", 1000, 1000, "", "/work", "")
_umask = 0o022


def refuse_process(*_args: object, **_kwargs: object) -> NoReturn:
    raise PermissionError(errno.EACCES, advice.PROCESSES)


def _find_user(key: int | str) -> _User:
    if key not in (_USER.pw_uid, _USER.pw_name):
        raise KeyError(f"user not found: {key!r}")
    return _USER


def _set_umask(mask: int) -> int:
    global _umask
    previous, _umask = _umask, mask
    return previous


def _pbkdf2_hmac(hash_name: str, password: Buffer, salt: Buffer, iterations: int, dklen: int | None = None) -> bytes:
    """RFC 8018's key derivation, which hashlib otherwise takes from OpenSSL."""
    inner, outer = hashlib.new(hash_name), hashlib.new(hash_name)
    length = inner.digest_size if dklen is None else dklen
    if iterations < 1 or length < 1:
        raise ValueError("the number of iterations and the key length must be greater than 0")
    secret = bytes(memoryview(password))
    if len(secret) > inner.block_size:
        secret = hashlib.new(hash_name, secret).digest()
    for half, pad in ((inner, 0x36), (outer, 0x5C)):
        half.update(bytes(byte ^ pad for byte in secret.ljust(half.block_size, b"\0")))

    key = b""
    while len(key) < length:
        link, total = bytes(memoryview(salt)) + (len(key) // inner.digest_size + 1).to_bytes(4), 0
        for _ in range(iterations):
            first, second = inner.copy(), outer.copy()
            first.update(link)
            second.update(first.digest())
            link = second.digest()
            total ^= int.from_bytes(link)
        key += total.to_bytes(inner.digest_size)
    return key[:length]


def _read_module_file(loader: object, path: str) -> bytes:
    """Skips the bytecode beside a mounted module, which a policy may deny though nobody asked for it."""
    if "/__pycache__/" in path and not path.startswith(sys.prefix):
        raise FileNotFoundError(errno.ENOENT, "bytecode is not cached here", path)
    with open(path, "rb") as file:
        return file.read()


def _add_module(name: str, **contents: object) -> None:
    sys.modules[name] = types.ModuleType(name)
    patch(sys.modules[name], **contents)


def install() -> None:
    _add_module("pwd", struct_passwd=_User, getpwuid=_find_user, getpwnam=_find_user, getpwall=lambda: [_USER])
    _add_module(
        "_sysconfigdata__wasi_wasm32-wasi",
        build_time_vars={"TZPATH": f"{sys.prefix}/share/zoneinfo", "Py_DEBUG": 0, "WITH_DOC_STRINGS": 1},
    )
    patch(SourceFileLoader, get_data=_read_module_file)
    patch(uuid, _GETTERS=[])  # each looks for a program to ask for the network address
    patch(os, defpath="")  # or shutil.which() would be denied /bin, as if a policy could grant a program
    patch(hashlib, pbkdf2_hmac=_pbkdf2_hmac)
    patch(os, **dict.fromkeys(("getuid", "geteuid", "getgid", "getegid"), lambda: _USER.pw_uid))
    patch(os, getlogin=lambda: _USER.pw_name, getppid=lambda: 1, umask=_set_umask)


def refuse_processes() -> None:
    """Comes after the common imports, which take a missing fork to mean that they need not prepare for one."""
    patch(os, register_at_fork=lambda **_hooks: None)
    patch(subprocess.Popen, __init__=refuse_process)
    starters = "system popen fork execv execve spawnl spawnlp spawnv spawnvp posix_spawn posix_spawnp"
    patch(os, **dict.fromkeys(starters.split(), refuse_process))
