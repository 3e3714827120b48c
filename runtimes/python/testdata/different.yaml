# Scripts for which the sandbox does more than `python script.py`, or less. The fields are in scripts_test.go.

last expression:
  code: "[3**50, {2}, float('nan'), b'z']"
  value: "[717897987691852588770249, {2}, nan, b'z']"

a last expression runs once, and is not printed:
  code: |
    seen = []
    (seen.append(1), print(seen), sorted(k for k in globals() if k[0] != "_"))[2]
  stdout: "[1]\n"
  value: "['seen']"

a statement has no value:
  code: |
    if True:
        5

a repr that fails does not fail the script:
  code: 10**5000
  value: <int whose repr() raised ValueError>

top-level await:
  code: |
    import asyncio
    async def numbers():
        yield 1
    async for n in numbers():
        print(n)
    await asyncio.sleep(0, "done")
  stdout: "1\n"
  value: "'done'"

a traceback under top-level await:
  code: |
    import asyncio
    await asyncio.sleep(0)
    1 / 0
  status: error
  exit_code: 1
  error: ZeroDivisionError
  stderr: '^Traceback \(most recent call last\):\n  File "/work/script.py", line 3, in <module>\n    1 / 0\n'

markdown fence:
  code: |
    ```py
    print(len("```"))
    ```
  stdout: "3\n"

a fence keeps line numbers:
  code: "\n  ````python\n  x = '''\n  ```\n  '''\n  print(len(x))\n  y\n  ````\n\n"
  status: error
  exit_code: 1
  error: NameError
  stdout: "5\n"
  stderr: (?s)line 7, in <module>\n    y\n

uniform indent:
  code: "\n    def f():\n        return '''a\n    b'''\n# note\n\n    f()"
  value: "'a\\nb'"

an indent around a string that lacks it:
  code: "\ttext = '''a\nb\n\tc'''\n\ttext"
  value: "'a\\nb\\n\\tc'"

an indent that is not uniform:
  code: "  a = 1\nb = 2"
  status: error
  exit_code: 1
  error: IndentationError
  stderr: unexpected indent

bytes that are not UTF-8:
  code: |
    import sys
    written = sys.stdout.buffer.write("海".encode() + b"\xfe!")
  stdout: "海\uFFFD!"

a message that is not Unicode:
  code: raise OSError("\udcff")
  status: error
  exit_code: 1
  error: OSError
  stderr: 'OSError: \\udcff'

a flood keeps the error:
  code: |
    print("ø" * 500000)
    raise KeyError("k9")
  status: error
  exit_code: 1
  error: KeyError
  truncated: true
  stderr: k9

a timeout keeps output:
  code: |
    print("step 1", end="")
    while True:
        try:
            pass
        except BaseException:
            pass
  limits: {timeout: 1s}
  status: timeout
  exit_code: 124
  stdout: step 1

a timeout in sleep: &timeout
  code: import time; time.sleep(900)
  limits: {timeout: 100ms}
  status: timeout
  exit_code: 124

a timeout in arithmetic: {<<: *timeout, code: x = 7 ** (10 ** 8)}
a timeout in a regular expression: {<<: *timeout, code: "import re; re.match('(a+)+b', 'a' * 99)"}
a timeout in asyncio: {<<: *timeout, code: "import asyncio; await asyncio.sleep(900)"}
a timeout at exit: {<<: *timeout, code: "import atexit, time; _ = atexit.register(time.sleep, 900)"}
a timeout in SQLite:
  <<: *timeout
  code: |
    import sqlite3
    sqlite3.connect("").execute("with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n")

an exit code cannot pass for a timeout:
  code: import os; os._exit(124)
  status: error
  exit_code: 124

memory limit: &memory
  code: |
    rows = []
    while True:
        rows.append(bytearray(1 << 20))
  limits: {memory: 64MiB}
  status: out_of_memory
  exit_code: 137
  error: MemoryError
  stderr: line 3

memory limit with small objects:
  <<: *memory
  limits: {memory: 32MiB}
  code: |
    chain = None
    while True:
        chain = (chain, [])

a MemoryError can be survived:
  code: |
    try:
        bytearray(1 << 30)
    except MemoryError:
        print("smaller, then")
  stdout: "smaller, then\n"

a limit that Python cannot start in:
  code: pass
  limits: {memory: 1MiB}
  status: out_of_memory
  exit_code: 137

overflowing the C stack:
  code: |
    print("before")
    value = ()
    for _ in range(1_000_000):
        value = (value,)
    hash(value)
  status: stack_overflow
  exit_code: 134
  stdout: "before\n"

a crash:
  code: |
    import os
    print("before")
    os.abort()
  status: trap
  exit_code: 134
  stdout: "before\n"

disk limit:
  code: |
    import errno, os
    def attempt(work):
        try:
            work()
            print("ok", end=" ")
        except OSError as error:
            print(errno.errorcode[error.errno], end=" ")
    attempt(lambda: open("a", "wb", 0).write(bytes(3000)))
    attempt(lambda: open("/tmp/b", "wb", 0).write(bytes(3000)))
    attempt(lambda: os.truncate("a", 1 << 40))
    os.remove("a")
    attempt(lambda: open("/tmp/b", "wb", 0).write(bytes(3000)))
    attempt(lambda: [os.mkdir(f"d{n}") for n in range(9)])
    attempt(lambda: [open("/tmp/b") for _ in range(9)])
  limits: {disk: 4KiB, files: "5", open_files: "4"}
  stdout: "ok ENOSPC ENOSPC ok ENOSPC EMFILE "
  denials: [limits.disk, limits.disk, limits.files, limits.open_files]

an endless wait for an event: &deadlock
  code: import threading; threading.Event().wait()
  status: error
  exit_code: 1
  error: Deadlock
  stderr: can never end

an endless wait for a lock: {<<: *deadlock, code: "import threading; lock = threading.Lock(); lock.acquire(); lock.acquire()"}
an endless wait for a queue: {<<: *deadlock, code: import queue; queue.SimpleQueue().get()}
an endless wait for a future: {<<: *deadlock, code: "from concurrent.futures import Future; Future().result()"}
an endless wait in asyncio: {<<: *deadlock, code: import asyncio; asyncio.run(asyncio.Queue().get())}
an endless wait in a thread: {<<: *deadlock, code: "import queue, threading; threading.Thread(target=queue.Queue().get).start()"}

a socket: &network
  code: import socket; socket.socket()
  status: error
  exit_code: 1
  stderr: no network access; use

urllib with http: {<<: *network, code: "import urllib.request; urllib.request.urlopen('http://localhost:9/')"}
urllib with https: {<<: *network, code: "import urllib.request; urllib.request.urlopen('https://localhost:9/')"}
asyncio with a connection: {<<: *network, code: "import asyncio; await asyncio.open_connection('localhost', 9)"}
requests: {<<: *network, code: import requests}

subprocess: &process
  code: import subprocess, sys; subprocess.run([sys.executable, "-m", "pip"])
  status: error
  exit_code: 1
  stderr: cannot start processes .* do the work in Python

os.system: {<<: *process, code: "import os; os.system('ls')"}
asyncio with a process: {<<: *process, code: "import asyncio; await asyncio.create_subprocess_shell('ls')"}
multiprocessing.Process: {<<: *process, code: "import multiprocessing; multiprocessing.Process(target=int).start()"}

looking for a program is no denial:
  code: import shutil; print(shutil.which("ls"))
  stdout: "None\n"

a missing package:
  code: |
    import importlib.util
    print(importlib.util.find_spec("numpy"))
    import pandas as pd
  status: error
  exit_code: 1
  error: ModuleNotFoundError
  stdout: "None\n"
  stderr: No module named 'pandas'\n.*pip cannot install more; use csv

nothing of the host's:
  code: |
    import os
    print(dict(os.environ), sorted(os.listdir("/")), os.listdir("."), os.getcwd())
    open("/etc/passwd")
  status: error
  exit_code: 1
  error: FileNotFoundError
  stdout: "{} ['dev', 'opt', 'tmp', 'work'] [] /work\n"
  denials: [""]

the standard library is read-only:
  code: import json; open(json.__file__, "w")
  status: error
  exit_code: 1
  error: OSError
  stderr: Read-only file system
  denials: [built-in]

a forged report changes no status:
  code: |
    import _belljar_native, os
    _belljar_native.ask(b'!{"value": "1", "error": {"type": "' + b"x" * 5000 + b'"}}')
    os.abort()
  status: trap
  exit_code: 134
  error: Trap
