# What the image is built from, and with. The origins of each are tried in order.

tools:
  - name: zig # as a C compiler and linker, with its copy of wasi-libc
    version: 0.15.2
    probe: [version]
    origins:
      - {conda: zig=0.15.2, within: bin/zig}
      - {pip: ziglang==0.15.2, within: ziglang/zig}
      - platform: linux/amd64
        url: https://ziglang.org/download/0.15.2/zig-x86_64-linux-0.15.2.tar.xz
        sha256: 02aa270f183da276e5b5920b1dac44a63f1a49e55050ebde3aecc9eb82f93239
        within: zig
      - platform: linux/arm64
        url: https://ziglang.org/download/0.15.2/zig-aarch64-linux-0.15.2.tar.xz
        sha256: 958ed7d1e00d0ea76590d27666efbf7a932281b3d7ba0c6b01b0ff26498f667f
        within: zig
      - platform: darwin/amd64
        url: https://ziglang.org/download/0.15.2/zig-x86_64-macos-0.15.2.tar.xz
        sha256: 375b6909fc1495d16fc2c7db9538f707456bfc3373b14ee83fdd3e22b3d43f7f
        within: zig
      - platform: darwin/arm64
        url: https://ziglang.org/download/0.15.2/zig-aarch64-macos-0.15.2.tar.xz
        sha256: 3cc2bab367e185cdfb27501c4b30b1b0653c28d9f73df8dc91488e66ece5fa6b
        within: zig

  - name: tclsh # only for SQLite from Debian, whose archive has no sqlite3.c
    version: 8.6.13
    probe_input: puts [info patchlevel]
    origins:
      - {conda: tk=8.6.13, within: bin/tclsh8.6}

sources:
  - name: cpython
    version: 3.13.5
    licences: [LICENSE, Doc/license.rst]
    skip: [/Lib/test, /Lib/idlelib, /Mac, /Misc, /PC, /PCbuild, /Android, /iOS]
    origins:
      - debian: pool/main/p/python3.13/python3.13_3.13.5.orig.tar.xz
        sha256: 93e583f243454e6e9e4588ca2c2662206ad961659863277afcdb96801647d640
      - url: https://www.python.org/ftp/python/3.13.5/Python-3.13.5.tar.xz
        sha256: 93e583f243454e6e9e4588ca2c2662206ad961659863277afcdb96801647d640
    patches:
      # Recursion through C, as in functools.cache, and nesting in source go as deep as on Linux.
      - {file: Include/cpython/pystate.h, find: Py_C_RECURSION_LIMIT 5000, put: Py_C_RECURSION_LIMIT 10000}
      - {file: Parser/parser.c, find: MAXSTACK 4000, put: MAXSTACK 6000}
      # WASI has no permission bits. Without these, tarfile and zipfile would pack unreadable files.
      - {file: Modules/posixmodule.c, find: (long)st->st_mode), put: "(long)st->st_mode | (S_ISREG(st->st_mode) ? 0644 : 0755))"}
      # A call costs more in WebAssembly than natively, and an indirect one far more. These spare an object
      # a few as it is made and freed, unless tracemalloc has put its hooks in.
      - file: Objects/obmalloc.c
        find: "    return _PyObject.malloc(_PyObject.ctx, size);"
        put: "    if (_PyObject.malloc == _PyObject_Malloc) { __attribute__((always_inline)) return _PyObject_Malloc(NULL, size); }\n    return (_PyObject.malloc)(_PyObject.ctx, size);"
      - file: Objects/obmalloc.c
        find: "    _PyObject.free(_PyObject.ctx, ptr);"
        put: "    if (_PyObject.free == _PyObject_Free) { __attribute__((always_inline)) _PyObject_Free(NULL, ptr); }\n    else (_PyObject.free)(_PyObject.ctx, ptr);"
      - file: Objects/obmalloc.c
        find: "    return _PyMem.malloc(_PyMem.ctx, size);"
        put: "    return _PyMem.malloc == _PyObject_Malloc ? _PyObject_Malloc(NULL, size) : (_PyMem.malloc)(_PyMem.ctx, size);"
      - file: Objects/obmalloc.c
        find: "    _PyMem.free(_PyMem.ctx, ptr);"
        put: "    if (_PyMem.free == _PyObject_Free) _PyObject_Free(NULL, ptr); else (_PyMem.free)(_PyMem.ctx, ptr);"
      - file: Include/internal/pycore_object.h
        find: "    Py_INCREF(typeobj);\n    _Py_NewReference(op);"
        put: "    Py_INCREF(typeobj);\n    if (_PyRuntime.ref_tracer.tracer_func == NULL) op->ob_refcnt = 1; else _Py_NewReference(op);"
      - file: Objects/longobject.c
        find: "    Py_TYPE(self)->tp_free(self);"
        put: "    if (PyLong_CheckExact(self)) PyObject_Free(self); else (Py_TYPE(self)->tp_free)(self);"

  - name: sqlite
    version: 3.46.1
    notice: SQLite is in the public domain.
    skip: [/test, /art, /doc, /ext/wasm, /ext/jni]
    origins:
      - debian: pool/main/s/sqlite3/sqlite3_3.46.1.orig.tar.xz
        sha256: d0cdd2ece271b29e7ce18095745d892517ee26d0f270065b3a25c2e9eb11639c
      - url: https://www.sqlite.org/2024/sqlite-autoconf-3460100.tar.gz
        sha256: 67d3fe6d268e6eaddcae3727fce58fcc8e9c53869bdd07a0c61e38ddf2965071
    # As published for the release. Made from Debian's archive, sqlite3.c must come out the same.
    amalgamation:
      source_id: 2024-08-13 09:16:08 c9c2ab54ba1f5f46360f1b4f35d849cd3f080e6fc2b6c60e91b16c63f69a1e33
      sha3: 186a1baa476b6d546de155160ca6d30ff7b7e6ee375f0bb6445e1a3d180a7dad
    patches:
      # Write-ahead logging needs no mmap if every connection keeps the log's index on the heap.
      - {file: sqlite3.c, find: "# define SQLITE_OMIT_WAL 1/*", put: "/*"}
      - {file: sqlite3.c, find: (UNIXFILE_EXCL|UNIXFILE_RDONLY))==UNIXFILE_EXCL, put: UNIXFILE_EXCL)!=0}

  - name: zlib
    version: 1.3.1
    licences: [LICENSE]
    origins:
      - debian: pool/main/z/zlib/zlib_1.3.dfsg+really1.3.1.orig.tar.gz
        sha256: 60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb
      - url: https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
        sha256: 9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23

  - name: bzip2
    version: 1.0.8
    licences: [LICENSE]
    origins:
      - debian: pool/main/b/bzip2/bzip2_1.0.8.orig.tar.gz
        sha256: ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269
      - url: https://sourceware.org/pub/bzip2/bzip2-1.0.8.tar.gz
        sha256: ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269

  - name: xz
    version: 5.8.1
    licences: [COPYING, COPYING.0BSD]
    skip: [/tests, /po, /po4a, /doc]
    origins:
      - debian: pool/main/x/xz-utils/xz-utils_5.8.1.orig.tar.xz
        sha256: 0b54f79df85912504de0b14aec7971e3f964491af1812d83447005807513cd9e
      - url: https://github.com/tukaani-project/xz/releases/download/v5.8.1/xz-5.8.1.tar.xz
        sha256: 0b54f79df85912504de0b14aec7971e3f964491af1812d83447005807513cd9e

  # Compiled zones, as the Python project publishes them. Debian's archive keeps only the newest
  # release, so it cannot be pinned.
  - name: tzdata
    version: 2026c
    notice: The IANA time zone database is in the public domain.
    skip: [__init__.py, tzdata.zi, build, leap-seconds.list]
    origins:
      - conda: tzdata=2026c
        within: share/zoneinfo
        contents: &zones 7c896770d1d919db31fd09f79afafaa06f1e3ad8d3f9100dab1d085229064f6e
      - pip: tzdata==2026.3
        within: tzdata/zoneinfo
        sha256: dc096730c87af6cab1b171c9d532be840741ff5d459015e7f6947bd7d7e54931
        contents: *zones
      - url: https://github.com/python/tzdata/archive/refs/tags/2026.3.tar.gz
        within: src/tzdata/zoneinfo
        contents: *zones
