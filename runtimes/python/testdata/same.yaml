# Scripts that do here what they do under `python script.py` on Linux. The fields are in scripts_test.go.

asyncio timers:
  code: |
    import asyncio
    async def late(n):
        await asyncio.sleep(0.01 * n)
        print(n)
        return n * 3
    async def main():
        print(await asyncio.wait_for(asyncio.gather(late(2), late(1)), 5))
        try:
            async with asyncio.timeout(0.01):
                await asyncio.Event().wait()
        except TimeoutError:
            print("late")
    asyncio.run(main())
  stdout: "1\n2\n[6, 3]\nlate\n"

asyncio queues, groups and threads:
  code: |
    import asyncio
    async def main():
        queue = asyncio.Queue(1)
        async def put():
            for n in range(3):
                await queue.put(n)
        async def take():
            return [await queue.get() for _ in range(3)]
        async with asyncio.TaskGroup() as group:
            taken = group.create_task(take())
            group.create_task(put())
        loop = asyncio.get_running_loop()
        print(taken.result(), await asyncio.to_thread(pow, 2, 5), await loop.run_in_executor(None, len, "abc"))
        print(await asyncio.to_thread(asyncio.run, asyncio.sleep(0, "inner")))
    asyncio.run(main())
    print(asyncio.new_event_loop().run_until_complete(asyncio.sleep(0, 7)))
  stdout: "[0, 1, 2] 32 3\ninner\n7\n"

sleep and clocks:
  code: |
    import datetime, time
    start, cpu = time.monotonic(), time.process_time()
    time.sleep(0.05)
    print(time.monotonic() - start > 0.045, time.process_time() >= cpu, datetime.date.today().year > 2025)
    print(time.strftime("%Y-%m-%d %H:%M", time.gmtime(2**33)), time.mktime(time.localtime(86400)))
  stdout: "True True True\n2242-03-16 12:56 86400.0\n"

local time follows TZ:
  env: {TZ: Europe/Oslo}
  code: |
    import datetime, os, sqlite3, time
    print(time.tzname, time.timezone, datetime.datetime.fromtimestamp(1751328000).astimezone().isoformat())
    print(time.mktime((2025, 7, 1, 2, 0, 0, 0, 0, -1)), time.strftime("%Z %z", time.localtime(1736000000)))
    print(sqlite3.connect("").execute("select datetime('2025-07-01', 'localtime')").fetchone()[0])
    os.environ["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
    time.tzset()
    print(time.tzname, time.localtime(1751328000).tm_hour)
  stdout: |
    ('CET', 'CEST') -3600 2025-07-01T02:00:00+02:00
    1751328000.0 CET +0100
    2025-07-01 02:00:00
    ('EST', 'EDT') 20

executors and pools:
  code: |
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed, wait
    from multiprocessing.pool import ThreadPool
    if __name__ == "__main__":
        with ThreadPoolExecutor(3) as pool:
            print(list(pool.map(abs, [-4, 5])), pool.submit(lambda: pool.submit(int, "8")).result().result())
            futures = [pool.submit(divmod, 6, n) for n in (0, 4)]
            print(len(wait(futures).done), sorted(type(f.exception()).__name__ for f in as_completed(futures)))
        with ProcessPoolExecutor(2) as pool:
            print(list(pool.map(abs, [-1], chunksize=2)))
        with multiprocessing.Pool(2) as pool, ThreadPool() as other:
            print(pool.map(abs, [-2]), pool.starmap(pow, [(2, 3)]), other.apply_async(len, ("ab",)).get())
  stdout: "[4, 5] 8\n2 ['NoneType', 'ZeroDivisionError']\n[1]\n[2] [8] 2\n"

threads:
  code: |
    import threading
    total, lock, own = 0, threading.Lock(), threading.local()
    own.name = "main"
    def add(n):
        global total
        with lock:
            total += n
        print(threading.current_thread().name, hasattr(own, "name"), threading.get_ident() != threading.main_thread().ident)
    for n in (1, 2):
        thread = threading.Thread(target=add, args=(n,), name=f"t{n}")
        thread.start()
        thread.join()
    print(total, thread.is_alive(), own.name, threading.active_count(), threading.Event().wait(0.01))
  stdout: "t1 False True\nt2 False True\n3 False main 1 False\n"

a thread's exception is printed, and is not the script's:
  code: |
    import threading
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()
    print("on")
  stdout: "on\n"
  stderr: (?s)^Exception in thread Thread-1 .*ZeroDivisionError

daemon workers started before their work:
  code: |
    import queue, threading, time
    jobs, done = queue.Queue(), []
    def work():
        while True:
            done.append(jobs.get() * 2)
            jobs.task_done()
    def beat():
        while True:
            time.sleep(0.01)
    for target in (beat, work, work):
        threading.Thread(target=target, daemon=True).start()
    for n in range(3):
        jobs.put(n)
    jobs.join()
    print(sorted(done))
  stdout: "[0, 2, 4]\n"

timers:
  code: |
    import threading
    never = threading.Timer(600, print, ["never"])
    never.start()
    never.cancel()
    rung = threading.Event()
    threading.Timer(0.01, rung.set).start()
    print(rung.wait())
    threading.Timer(0.02, print, ["after the end"]).start()
    print("end")
  stdout: "True\nend\nafter the end\n"

compression and archives:
  code: |
    import bz2, gzip, lzma, shutil, tarfile, zipfile, zlib
    print({m.decompress(m.compress(b"pear" * 99)) == b"pear" * 99 for m in (bz2, gzip, lzma, zlib)})
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as z:
        z.writestr("d/x.txt", "hello")
    shutil.unpack_archive("a.zip", "one")
    shutil.make_archive("b", "xztar", "one")
    with tarfile.open("b.tar.xz") as t:
        t.extractall("two", filter="data")
        print(open("two/d/x.txt").read(), oct(t.getmember("./d/x.txt").mode))
  stdout: "{True}\nhello 0o644\n"

sqlite:
  code: |
    import sqlite3
    db = sqlite3.connect("notes.db")
    print(db.execute("pragma journal_mode=wal").fetchone())
    db.execute("create virtual table notes using fts5(body)")
    db.execute("insert into notes values ('ripe pears')")
    db.commit()
    other = sqlite3.connect("file:notes.db?mode=ro", uri=True)
    print(other.execute("select body, sqrt(81), '{\"a\": 5}' ->> 'a' from notes('pears')").fetchall())
    print(db.execute("select count(distinct random()) from json_each('[1,2,3]')").fetchone())
  stdout: "('wal',)\n[('ripe pears', 9.0, 5)]\n(3,)\n"

other batteries:
  code: |
    import decimal, getpass, hashlib, hmac, mimetypes, platform, socket, tomllib, unicodedata, uuid
    import xml.etree.ElementTree as ET
    from datetime import datetime
    from zoneinfo import ZoneInfo, available_timezones
    print(datetime(2025, 7, 1, tzinfo=ZoneInfo("Europe/Oslo")).utcoffset(), len(available_timezones()) > 500)
    print(decimal.Decimal(2).sqrt(), hashlib.sha3_256(b"").hexdigest()[:8], hmac.digest(b"k", b"m", "md5").hex()[:8])
    print(hashlib.pbkdf2_hmac("sha1", b"password", b"salt", 2, 25).hex())
    print(ET.fromstring("<a b='1'/>").attrib, tomllib.loads("a=1"), unicodedata.name("ø"), "海".encode("gbk"))
    print(mimetypes.guess_type("a.csv")[0], uuid.uuid4().version, bool(getpass.getuser()), platform.python_version()[:4])
    print(socket.inet_aton("10.0.0.1"), socket.htons(1))
  stdout: |
    2:00:00 True
    1.414213562373095048801688724 a7ffc6f8 ed7e724d
    ea6c014dc72d6f8ccd1ed92ace1d41f0d8de8957cae9313626
    {'b': '1'} {'a': 1} LATIN SMALL LETTER O WITH STROKE b'\xba\xa3'
    text/csv 4 True 3.13
    b'\n\x00\x00\x01' 256

scratch folders:
  code: |
    import glob, os, pathlib, shutil, tempfile
    with tempfile.TemporaryDirectory() as folder:
        note = pathlib.Path(folder, "a", "n")
        note.parent.mkdir(parents=True)
        note.write_text("7")
        shutil.copytree(note.parent, "copy")
        shutil.move(note, "o.txt")
    with tempfile.TemporaryFile() as f:
        f.write(b"gone")
        f.seek(0)
        print(f.read(), os.path.exists(folder), glob.glob("c*/**/n", recursive=True), open("o.txt").read())
    os.symlink(os.path.abspath("copy"), "link")
    start = os.getcwd()
    os.chdir("link/../copy/.")
    print(os.path.relpath(os.getcwd(), start), os.listdir(), os.path.exists(""), pathlib.Path.home().is_dir())
  stdout: "b'gone' False ['copy/n'] 7\ncopy ['n'] False True\n"

devices:
  stdin: "one\ntwo\n"
  code: |
    import os
    print("lost", file=open(os.devnull, "w"))
    print(open("/dev/stdin").read().split(), len(open("/dev/urandom", "rb").read(9)), os.isatty(1), flush=True)
  stdout: "['one', 'two'] 9 False\n"

a real main module:
  args: [-v, "two words"]
  code: |
    """About."""
    from __future__ import annotations
    import dataclasses, inspect, math, pickle, sys
    @dataclasses.dataclass
    class Parcel:
        weight: Undefined
    def down(n):
        return math.isqrt(81) if n == 0 else down(n - 1)
    if __name__ == "__main__":
        print(pickle.loads(pickle.dumps(Parcel(down(2)))), __doc__, sys.argv)
        print(inspect.getsource(down).split()[1], len(inspect.stack()), open(__file__).readline().strip())
  stdout: |
    Parcel(weight=9) About. ['script.py', '-v', 'two words']
    down(n): 1 """About."""

unittest and doctest:
  code: |
    import doctest, unittest, unittest.mock
    def twice(n):
        """
        >>> twice(2)
        4
        """
        return 2 * n
    class Case(unittest.TestCase):
        def test(self):
            self.assertEqual(twice(unittest.mock.Mock(n=1).n), 3)
    print(doctest.testmod())
    unittest.main()
  status: error
  exit_code: 1
  stdout: "TestResults(failed=0, attempted=1)\n"
  stderr: (?s)2 != 3.*FAILED \(failures=1\)

a module that the script wrote:
  code: |
    open("helper.py", "w").write("answer = 42")
    import helper
    print(helper.answer)
  stdout: "42\n"

memoised recursion:
  code: |
    import functools, sys
    @functools.lru_cache(None)
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)
    print(fib(400) % 1000)
    sys.setrecursionlimit(10**6)
    def depth(n):
        return n and 1 + depth(n - 1)
    print(fib(3000) % 1000, depth(200_000))
  stdout: "675\n0 200000\n"

the recursion limit is the script's own:
  code: |
    def depth(n):
        try:
            return depth(n + 1)
        except RecursionError:
            return n
    print(depth(1))
  stdout: "999\n"

deep nesting raises:
  code: |
    import copy, json, pickle, sys
    value, other = [], []
    for _ in range(60000):
        value, other = [value], [other]
    class Loop:
        def __getattr__(self, name):
            return self.missing
    sys.setrecursionlimit(10**6)
    for work in (repr, json.dumps, pickle.dumps, other.__eq__, lambda _: json.loads("[" * 60000), lambda _: Loop().x):
        try:
            work(value)
        except RecursionError:
            print("deep", end=" ")
    del value, other
  stdout: "deep deep deep deep deep deep "

no input:
  code: |
    try:
        input("name? ")
    except EOFError:
        print("no input")
  stdout: "name? no input\n"

input:
  stdin: "3\n4 5\n"
  code: |
    import sys
    print(int(input()), sys.stdin.read().split())
  stdout: "3 ['4', '5']\n"

exit keeps output:
  code: |
    print("nothing to do", end="")
    exit(3)
  status: error
  exit_code: 3
  stdout: nothing to do

exit with a message:
  code: raise SystemExit("no such thing")
  status: error
  exit_code: 1
  stderr: ^no such thing\n$

exit codes wrap:
  code: import sys; sys.exit(-1)
  status: error
  exit_code: 255

exit without clean-up:
  code: |
    import atexit, os
    atexit.register(print, "never")
    print("out", flush=True)
    os._exit(0)
  stdout: "out\n"

what happens at exit:
  code: |
    import atexit, logging, sys, weakref
    class Noisy:
        def __init__(self, name):
            self.name = name
        def __del__(self):
            print("del", self.name)
    def unfinished():
        try:
            yield
        finally:
            print("finally")
    first, second, generator = Noisy(1), Noisy(2), unfinished()
    next(generator)
    atexit.register(print, "atexit 1")
    atexit.register(print, "atexit 2")
    weakref.finalize(first, print, "finalize")
    raise ValueError
  status: error
  exit_code: 1
  error: ValueError
  stdout: "finalize\natexit 2\natexit 1\ndel 1\ndel 2\nfinally\n"

a reader that gave up its file ends quietly:
  code: |
    open("a", "w").close()
    reader = open("a", "rb")
    raw = reader.detach()

files left open are written:
  code: |
    import csv, gzip, sys
    plain = open("a.txt", "w")
    plain.write("abc")
    csv.writer(rows := open("b.csv", "w", newline="")).writerow([1, 2])
    sys.kept = open("c.bin", "wb")
    sys.kept.write(b"12")
    sys.stdout = open("d.log", "w")
    print("hello")
  files: {a.txt: abc, b.csv: "1,2\r\n", c.bin: "12", d.log: "hello\n"}

a rewrapped stdout is flushed:
  code: |
    import io, sys
    sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="latin-1")
    print("plain")
  stdout: "plain\n"

the script's own excepthook:
  code: |
    import sys
    sys.excepthook = lambda kind, error, trace: print("hook", kind.__name__, trace.tb_lineno)
    [][0]
  status: error
  exit_code: 1
  error: IndexError
  stdout: "hook IndexError 3\n"

tracebacks:
  code: |
    def inner():
        return {}["k9"]
    try:
        inner()
    except KeyError as error:
        raise ValueError("bad") from error
  status: error
  exit_code: 1
  error: ValueError
  stderr: '(?s)^Traceback \(most recent call last\):\n  File "\S*script.py", line 4, in <module>\n    inner\(\)\n.*return \{\}\["k9"\].*direct cause.*line 6.*\nValueError: bad\n$'

syntax errors:
  code: |
    print("not run")
    def (:
  status: error
  exit_code: 1
  error: SyntaxError
  stderr: '^  File "\S*script.py", line 2\n    def \(:\n +\^\nSyntaxError: invalid syntax\n$'

warnings and logging:
  code: |
    import logging, warnings
    warnings.warn("old", DeprecationWarning)
    logging.warning("careful")
  stderr: '^\S*script.py:2: DeprecationWarning: old\n  warnings.warn\(.*\)\nWARNING:root:careful\n$'

source is not rewritten:
  code: |
    text = """ab
    ```
      cd"""
    print(len(text)); print(); print("b", end="")
  stdout: "11\n\nb"

a BOM and CRLF:
  code: "\uFEFFtext = '''a\r\nb'''\r\nprint(ascii(text))\r\n"
  stdout: "'a\\nb'\n"

an empty script:
  code: "# nothing"
