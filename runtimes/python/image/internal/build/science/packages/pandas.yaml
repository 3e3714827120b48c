- name: pandas
  version: 2.3.3
  licences: [LICENSE, "LICENSES/*"]
  skip: [tests]
  origins: [{index: pandas-2.3.3.tar.gz, sha256: e05e1af93b977f7eafa636d043f9f94c7ee3ac81af99c13508215942e64c993b}]
  patches:
    # Its indexers have 64 bits, like numpy's.
    - {file: "pandas/_libs/*.{pyx,in}", every: '\bNPY_INTP\b', put: NPY_INT64}
    - {file: "pandas/_libs/{groupby.pyx,intervaltree.pxi.in}", every: 'PyArray_ArgSort\(.*QUICKSORT\)', put: "${0}.astype(np.intp)"}
    # numpy has functions of these names.
    - {file: "pandas/_libs/{src,include}/**/*.{c,h}", every: '\b(is_leapyear|get_datetimestruct_days|add_minutes_to_datetimestruct)\b', put: "pandas_${1}"}
    - {file: "pandas/_libs/**/*.{c,h,pyx}", every: get_datetime_metadata_from_dtype, put: "pandas_${0}"}
  generate:
    - {each: "pandas/_libs/*.in", run: [generate_pxi.py, "{in}", -o, "{dir}"]}
  libraries:
    - name: libs
      seconds: 1100
      files: ["pandas/_libs/**/*.{pyx,c}"]
      except: ["**/aggregations.pyx"]
      cython: &cimports [pandas/., numpy/.]
      include: &headers [numpy/numpy/_core/include, pandas/pandas/_libs/include]
      flags: &flags [-Os, -DNPY_NO_DEPRECATED_API=0]
      private: [traced_malloc, traced_calloc, traced_realloc, traced_free, __Pyx_divmod_ERROR_VALUE_int_td_npy_int64]
      modules: [pandas._libs.algos, pandas._libs.arrays, pandas._libs.byteswap, pandas._libs.groupby, pandas._libs.hashing,
                pandas._libs.hashtable, pandas._libs.index, pandas._libs.indexing, pandas._libs.internals, pandas._libs.interval,
                pandas._libs.join, pandas._libs.json, pandas._libs.lib, pandas._libs.missing, pandas._libs.ops, pandas._libs.ops_dispatch,
                pandas._libs.pandas_datetime, pandas._libs.pandas_parser, pandas._libs.parsers, pandas._libs.properties,
                pandas._libs.reshape, pandas._libs.sas, pandas._libs.sparse, pandas._libs.testing, pandas._libs.tslib, pandas._libs.writers,
                pandas._libs.tslibs.base, pandas._libs.tslibs.ccalendar, pandas._libs.tslibs.conversion, pandas._libs.tslibs.dtypes,
                pandas._libs.tslibs.fields, pandas._libs.tslibs.nattype, pandas._libs.tslibs.np_datetime, pandas._libs.tslibs.offsets,
                pandas._libs.tslibs.parsing, pandas._libs.tslibs.period, pandas._libs.tslibs.strptime, pandas._libs.tslibs.timedeltas,
                pandas._libs.tslibs.timestamps, pandas._libs.tslibs.timezones, pandas._libs.tslibs.tzconversion,
                pandas._libs.tslibs.vectorized, pandas._libs.window.indexers]
    - name: windows
      seconds: 25
      files: [pandas/_libs/window/aggregations.pyx]
      cython: *cimports
      include: *headers
      flags: *flags
      unwinds: true
      modules: [pandas._libs.window.aggregations]
  install:
    files: ["pandas/**/*.{py,tpl}"]
    patches:
      - {file: pandas/_version_meson.py, from: _version_meson.py, every: __version__=, put: "__version__ = "}
      - {file: pandas/core/arrays/masked.py, find: " or not IS64", put: ""} # sums have 64 bits
      # There is no ctypes, and no mmap: memory_map=True reads the file as usual.
      - {file: "pandas/{errors/__init__,core/interchange/from_dataframe}.py", every: "^import ctypes\n", put: ""}
      - {file: pandas/core/interchange/from_dataframe.py, every: '^( +)(ctypes_type = )', put: "${1}import ctypes\n${1}${2}"}
      - {file: pandas/io/common.py, find: "memory_map &= hasattr(handle, \"fileno\") or isinstance(handle, str)", put: memory_map = False}
      - {file: "pandas/io/{common,excel/_openpyxl}.py", every: "^import mmap\n", put: ""}
      - {file: "pandas/io/{common,excel/_openpyxl}.py", every: 'mmap\.mmap\)', put: "())"}
