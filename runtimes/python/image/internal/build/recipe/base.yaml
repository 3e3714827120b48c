# The base image. No configure script or makefile is run: include/ holds the answers for wasm32-wasip1.

flags: [-O2, -DNDEBUG, -fno-strict-overflow, -Werror=implicit-function-declaration]

# zig puts the stack first in memory, so that overflowing it traps and does not corrupt data.
link: ["-Wl,-z,stack-size=4194304"]

# Each library's objects are kept until something about it changes. Paths are within its source;
# an include is SOURCE/FOLDER. `seconds` is about what it costs, for the progress display.
libraries:
  - name: sqlite
    source: sqlite
    seconds: 50
    files: [sqlite3.c]
    flags: [-include, sqlite-config.h]

  - name: zlib
    source: zlib
    seconds: 4
    files: [adler32.c, compress.c, crc32.c, deflate.c, inffast.c, inflate.c, inftrees.c, trees.c, zutil.c]

  - name: bzip2
    source: bzip2
    seconds: 4
    files: [blocksort.c, bzlib.c, compress.c, crctable.c, decompress.c, huffman.c, randtable.c]

  - name: lzma
    source: xz
    seconds: 12
    files: ["src/liblzma/*/*.c"]
    except: ["*/*/*/*gen.c", "*/*/*/*_small.c", "*/*/*/*_mt.c", "*/*/*/outqueue.c", "*/*/*/hardware_*.c"]
    include: [xz/src/common, xz/src/liblzma/api, xz/src/liblzma/check, xz/src/liblzma/common, xz/src/liblzma/delta,
              xz/src/liblzma/lz, xz/src/liblzma/lzma, xz/src/liblzma/rangecoder, xz/src/liblzma/simple]
    flags: [-include, lzma-config.h]

  - name: core
    source: cpython
    seconds: 120
    files: ["Parser/*.c", "Parser/*/*.c", "Objects/*.c", "Python/*.c", Modules/getbuildinfo.c, Modules/main.c, Modules/gcmodule.c]
    except: ["Python/emscripten_*.c", Python/dynload_hpux.c, Python/dynload_shlib.c, Python/dynload_win.c, Python/bytecodes.c,
             Python/optimizer_bytecodes.c, Python/frozen.c, Python/frozenmain.c]
    include: &headers [cpython/Include, cpython/Include/internal]
    flags: [-O3, -std=c11, -DPy_BUILD_CORE]
    modules: [_ast, _imp, _string, _tokenize, gc]

  - name: modules
    source: cpython
    seconds: 80
    files: ["Modules/_io/*.c", Modules/_sre/sre.c, "Modules/cjkcodecs/*.c", Modules/_abc.c, Modules/_asynciomodule.c,
            Modules/_bisectmodule.c, Modules/_codecsmodule.c, Modules/_collectionsmodule.c, Modules/_contextvarsmodule.c,
            Modules/_csv.c, Modules/_datetimemodule.c, Modules/_functoolsmodule.c, Modules/_heapqmodule.c, Modules/_json.c,
            Modules/_localemodule.c, Modules/_lsprof.c, Modules/_opcode.c, Modules/_operator.c, Modules/_pickle.c,
            Modules/_randommodule.c, Modules/_stat.c, Modules/_statisticsmodule.c, Modules/_struct.c, Modules/_suggestions.c,
            Modules/_sysconfig.c, Modules/_threadmodule.c, Modules/_tracemalloc.c, Modules/_typingmodule.c, Modules/_weakref.c,
            Modules/_zoneinfo.c, Modules/arraymodule.c, Modules/atexitmodule.c, Modules/binascii.c, Modules/cmathmodule.c,
            Modules/errnomodule.c, Modules/faulthandler.c, Modules/itertoolsmodule.c, Modules/mathmodule.c,
            Modules/posixmodule.c, Modules/rotatingtree.c, Modules/selectmodule.c, Modules/signalmodule.c,
            Modules/symtablemodule.c, Modules/timemodule.c, Modules/unicodedata.c]
    include: *headers
    flags: [-O3, -std=c11, -DPy_BUILD_CORE_BUILTIN, -Wno-int-conversion] # WASI's clock identifiers are pointers
    modules: [_abc, _asyncio, _bisect, _codecs, _codecs_cn, _codecs_hk, _codecs_iso2022, _codecs_jp, _codecs_kr, _codecs_tw,
              _collections, _contextvars, _csv, _datetime, _functools, _heapq, _io, _json, _locale, _lsprof, _multibytecodec,
              _opcode, _operator, _pickle, _random, _signal, _sre, _stat, _statistics, _struct, _suggestions, _symtable,
              _sysconfig, _thread, _tracemalloc, _typing, _weakref, _zoneinfo, array, atexit, binascii, cmath, errno,
              faulthandler, itertools, math, posix, select, time, unicodedata]

  - name: hashes
    source: cpython
    seconds: 10
    files: ["Modules/_hacl/*.c", Modules/md5module.c, "Modules/sha?module.c", "Modules/_blake2/*.c"]
    include: [cpython/Include, cpython/Include/internal, cpython/Modules/_hacl/include]
    flags: [-std=c11, -DPy_BUILD_CORE_BUILTIN, -D_DEFAULT_SOURCE]
    modules: [_blake2, _md5, _sha1, _sha2, _sha3]

  - name: decimal
    source: cpython
    seconds: 14
    files: [Modules/_decimal/_decimal.c, "Modules/_decimal/libmpdec/*.c"]
    except: ["*/*/*/bench*.c", "*/*/*/mpsignal.c"]
    include: [cpython/Include, cpython/Include/internal, cpython/Modules/_decimal/libmpdec]
    flags: [-std=c11, -DPy_BUILD_CORE_BUILTIN, -DCONFIG_32=1, -DANSI=1]
    modules: [_decimal]

  - name: xml
    source: cpython
    seconds: 12
    files: [Modules/pyexpat.c, Modules/_elementtree.c, Modules/expat/xmlparse.c, Modules/expat/xmlrole.c, Modules/expat/xmltok.c]
    include: [cpython/Include, cpython/Include/internal, cpython/Modules/expat]
    flags: [-std=c11, -DPy_BUILD_CORE_BUILTIN]
    modules: [_elementtree, pyexpat]

  - name: bindings
    source: cpython
    seconds: 10
    files: [Modules/zlibmodule.c, Modules/_bz2module.c, Modules/_lzmamodule.c, "Modules/_sqlite/*.c"]
    include: [cpython/Include, cpython/Include/internal, zlib/., bzip2/., xz/src/liblzma/api, sqlite/.]
    flags: [-std=c11, -DPy_BUILD_CORE_BUILTIN, -DPY_SQLITE_HAVE_SERIALIZE]
    modules: [_bz2, _lzma, _sqlite3, zlib]

stdlib:
  # These need a screen, a terminal, processes, native libraries or OpenSSL.
  omit: [ctypes, curses, ensurepip, tkinter, turtle.py, turtledemo, venv, ssl.py, antigravity.py]
  patches:
    - {file: multiprocessing/pool.py, put: "from _belljar.pools import *\n"}
    - {file: multiprocessing/popen_fork.py, put: "from _belljar.system import refuse_process as Popen\n"}
    # Without ssl, urllib would say only that it does not know https.
    - file: urllib/request.py
      find: "raise URLError('unknown url type: %s' % type)"
      put: "reason = __import__('_belljar.advice').advice.for_scheme(type)\n        raise URLError(reason)"
    # Looking for the system's tables would fill a result with denials.
    - {file: mimetypes.py, find: "files = knownfiles\n", put: "files = []\n"}
