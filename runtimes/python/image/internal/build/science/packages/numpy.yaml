- name: numpy
  version: 2.3.5
  licences: [LICENSE.txt, LICENSES_bundled.txt, numpy/random/LICENSE.md, numpy/fft/pocketfft/LICENSE.md, numpy/linalg/lapack_lite/LICENSE.txt]
  skip: [/doc, /benchmarks, /vendored-meson, /numpy/_core/src/umath/svml, tests]
  origins: [{index: numpy-2.3.5.tar.gz, sha256: 784db1dcdab56bf0517743e746dfb0f885fc68d948aba86eeec2cba234bdf1c0}]
  patches:
    # One processor, with no run-time choice of loops.
    - {file: numpy/_core/include/numpy/_numpyconfig.h, put: "#include <numpy-config.h>\n"}
    - {file: numpy/_core/src/common/config.h, put: "#include <numpy-config.h>\n"}
    - {file: numpy/_core/include/numpy/npy_cpu.h, find: defined(__EMSCRIPTEN__), put: defined(__wasm__)}
    - {file: &dispatch numpy/_core/src/common/npy_cpu_dispatch_config.h, from: meson_cpu/main_config.h.in, every: "@P@", put: NPY_}
    - {file: *dispatch, every: '@WITH_CPU_\w+_N@', put: "0"}
    - {file: *dispatch, every: '@WITH_CPU_\w+@|&&"Expected.*', put: ""}
    - {file: *dispatch, find: "MTARGETS_CONF_BASELINE(CB, ...) \\\n", put: "MTARGETS_CONF_BASELINE(CB, ...) NPY__CPU_EXPAND(CB(__VA_ARGS__))\n"}
    - {file: "numpy/_core/{code_generators,src/multiarray,src/npysort,src/umath}/*", every: '#include "[\w{}]+\.dispatch\.h"', put: ""}
    - {file: "numpy/_core/src/{common/float_status.hpp,npymath/ieee754.c.src}", every: <fenv.h>, put: <numpy-flags.h>}
    # It lets go of the GIL, and would take it back only in a build with threads.
    - {file: numpy/_core/src/multiarray/unique.cpp, every: '.*PyEval_(Save|Restore)Thread.*', put: ""}
    # Arrays are saved and loaded through C's streams.
    - {file: &compat numpy/_core/include/numpy/npy_3kcompat.h, find: "#include <stdio.h>", put: "#include <numpy-files.h>"}
    - {file: *compat, find: 'PyObject_CallMethod(os, "dup", "i", fd)', put: PyLong_FromLong(fd)}
    - {file: *compat, find: "= fdopen(", put: "= belljar_borrow("}
    # WebAssembly traps on a call with more or fewer arguments than the function has.
    - {file: "numpy/_core/src/multiarray/array_{converter,method}.c", every: '^\w+(get_scalar_input|__supports_unaligned)\(\w+ \*self', put: "${0}, void *closure"}
    - {file: numpy/_core/src/umath/_scaled_float_dtype.c, every: '^sfloat__+reduce__+\(\w+ \*self', put: "${0}, PyObject *args"}
    - {file: numpy/_core/src/multiarray/multiarraymodule.c, every: '(_get_castingimpl,\n +METH_VARARGS) \| METH_KEYWORDS', put: "${1}"}
    - {file: numpy/_core/src/multiarray/_multiarray_tests.c.src, every: '^(printf_float_g.*args), PyObject \*kwds', put: "${1}"}

    # The default integer has 64 bits, and so have sums and products of smaller ones.
    - {file: numpy/_core/include/numpy/npy_2_compat.h, find: "#define NPY_DEFAULT_INT NPY_INTP", put: "#define NPY_DEFAULT_INT NPY_INT64"}
    - {file: "numpy/_core/src/multiarray/{abstractdtypes,convert_datatype,ctors,descriptor}.c", every: 'FromType\(NPY_INTP\)', put: FromType(NPY_INT64)}
    - {file: numpy/_core/src/multiarray/abstractdtypes.c, every: PyArray_IntpDType, put: PyArray_Int64DType}
    - {file: numpy/_core/src/multiarray/arraytypes.c.src, every: '(FromType\(|NUM\(.[nN].\) = )(NPY_U?INT)P', put: "${1}${2}64"}
    - {file: numpy/_core/src/umath/ufunc_object.c, every: '(typenum = NPY_U?INT)P;', put: "${1}64;"}
    - {file: numpy/_core/src/umath/ufunc_object.c, find: "ITEMSIZE(arr) < sizeof(npy_intp)", put: "ITEMSIZE(arr) < sizeof(npy_int64)"}
    - {file: numpy/_core/src/umath/ufunc_object.c, find: "(out_op[i]) != NPY_LONG", put: "(out_op[i]) != NPY_INT64"}
    - {file: "numpy/_core/src/umath/string*.cpp", every: '\(npy_intp \*\)out', put: (npy_int64 *)out}
    - {file: numpy/__init__.cython-30.pxd, every: 'ctypedef (npy_u?int)p ', put: "ctypedef ${1}64 "}
    # So have indices and counts, on their way in and out.
    - {file: "numpy/_core/src/multiarray/{ctors,methods,multiarraymodule}.c", every: '^#include "npy_config.h"', put: "${0}\n#include <numpy-indices.h>"}
    - file: numpy/_core/src/multiarray/ctors.c
      find: "if (!PyArray_CanCastArrayTo(arr, newtype, casting)) {"
      put: |-
        int narrows = belljar_narrows(arr, newtype, casting, flags);
        if (narrows < 0) { Py_DECREF(newtype); return NULL; }
        if (!narrows && !PyArray_CanCastArrayTo(arr, newtype, casting)) {
    - file: numpy/_core/src/multiarray/mapping.c
      find: "indices[curr_idx].value = -1;\n            indices[curr_idx].object = (PyObject *)arr;"
      put: |-
        Py_SETREF(arr, (PyArrayObject *)PyArray_FromArray(arr, PyArray_DescrFromType(NPY_INTP), NPY_ARRAY_SAME_KIND_CASTING));
        if (arr == NULL) goto failed_building_indices;
        indices[curr_idx].value = -1; indices[curr_idx].object = (PyObject *)arr;
    - {file: numpy/_core/src/multiarray/compiled_base.c, find: '#include "ctors.h"', put: "#include \"arrayobject.h\"\n#include \"ctors.h\""}
    - {file: numpy/_core/src/multiarray/compiled_base.c, every: 'flags \| NPY_ARRAY_FORCECAST', put: flags | NPY_ARRAY_SAME_KIND_CASTING}
    - {file: "numpy/_core/src/multiarray/{methods,multiarraymodule}.c", every: '([ )])(PyArray_(ArgSort|ArgPartition|SearchSorted|LexSort|Nonzero)\([^()]*\))', put: "${1}belljar_widen(${2})"}
    - {file: numpy/_core/src/multiarray/methods.c, every: '_PyArray_ArgM..WithKeepdims\(.*', put: "${0} if (out == NULL) ret = belljar_widen(ret);"}
    - {file: numpy/_core/src/multiarray/multiarraymodule.c, every: '\(PyCFunction\)(arr_bincount|array_count_nonzero|arr_ravel_multi_index|arr_unravel_index)', put: "(PyCFunction)wide_${1}"}
    - file: numpy/_core/src/multiarray/multiarraymodule.c
      every: ^static struct PyMethodDef array_module_methods
      put: |-
        static PyObject *wide_arr_bincount(PyObject *m, PyObject *const *a, Py_ssize_t n, PyObject *k) { return belljar_widen(arr_bincount(m, a, n, k)); }
        static PyObject *wide_array_count_nonzero(PyObject *m, PyObject *const *a, Py_ssize_t n) { return belljar_widen(array_count_nonzero(m, a, n)); }
        static PyObject *wide_arr_ravel_multi_index(PyObject *m, PyObject *a, PyObject *k) { return belljar_widen(arr_ravel_multi_index(m, a, k)); }
        static PyObject *wide_arr_unravel_index(PyObject *m, PyObject *a, PyObject *k) { return belljar_widen(arr_unravel_index(m, a, k)); }
        ${0}
    # numpy.random's older functions use C's long. A seed then gives the numbers that it gives natively.
    - {file: "numpy/random/{mtrand,_common}.pyx", every: 'np\.long\b|np\.dtype\("long"\)\.type', put: np.int64}
    - {file: "numpy/random/{mtrand,_common}.pyx", every: "(iinfo\\(|astype\\(|dtype=|dtype\\()('l'|\"long\")", put: "${1}'q'"}
    - {file: "numpy/random/{mtrand,_common}.pyx", every: '(<|cdef |, )long( ?\*|>| n\b| ni\b| LONG_MAX)', put: "${1}long long${2}"}
    - {file: numpy/random/mtrand.pyx, every: '(np\.npy_int)p( _in |\*>np.PyArray_MultiIter)|(np\.NPY_INT)P', put: "${1}${3}64${2}"}
    - {file: numpy/random/_common.pyx, every: '\bLONG_MAX\b', put: LLONG_MAX}
    - {file: numpy/random/src/legacy/legacy-distributions.c, every: '(static |const |\(|^  )long\b', put: "${1}int64_t"}
  generate:
    - {each: "numpy/_core/src/{common,multiarray,npymath,umath}/*.src", run: [numpy/_build_utils/process_src_template.py, "{in}", -o, "{out}"]}
    - {each: "numpy/random/*.in", run: [numpy/_build_utils/tempita.py, "{in}", -o, "{out}"]}
    - {run: [numpy/_core/code_generators/generate_umath.py, -o, numpy/_core/src/umath/__umath_generated.c]}
    - {run: [numpy/_core/code_generators/generate_umath_doc.py, -o, numpy/_core/src/umath/_umath_doc_generated.h]}
    - {each: "numpy/_core/code_generators/generate_*_api.py", run: ["{in}", -o, numpy/_core/include/numpy]}
  libraries:
    - name: core
      seconds: 330
      files: ["numpy/_core/src/{common,multiarray,multiarray/*,npymath,npysort,umath}/*.{c,cpp}"]
      except: ["**/{__umath_generated,cblasfuncs,python_xerbla,arm64_exports}.c", "**/{ieee754,unique}.cpp", "**/{x86,highway}_*"]
      include: &headers [numpy/numpy/_core/include, numpy/numpy/_core/src/common, numpy/numpy/_core/src/npymath, numpy/numpy/_core/src/multiarray,
                         numpy/numpy/_core/src/umath, numpy/numpy/_core/src/highway, numpy/numpy/_core/include/numpy]
      flags: &internal [-DNPY_INTERNAL_BUILD, -DHAVE_NPY_CONFIG_H, -DNPY_DISABLE_OPTIMIZATION, -DHWY_COMPILE_ONLY_SCALAR]
      modules: [numpy._core._multiarray_umath, numpy._core._multiarray_tests, numpy._core._operand_flag_tests, numpy._core._rational_tests,
                numpy._core._struct_ufunc_tests, numpy._core._umath_tests]
    - {name: unique, seconds: 8, files: [numpy/_core/src/multiarray/unique.cpp], include: *headers, flags: *internal, unwinds: true}
    - name: fft
      seconds: 30
      files: [numpy/fft/_pocketfft_umath.cpp]
      include: *headers
      flags: [-DPOCKETFFT_NO_MULTITHREADING]
      unwinds: true
      modules: [numpy.fft._pocketfft_umath]
    - name: linalg
      seconds: 90
      files: ["numpy/linalg/**/*.{c,cpp}"]
      include: *headers
      modules: [numpy.linalg._umath_linalg, numpy.linalg.lapack_lite]
    - name: random
      seconds: 130
      files: ["numpy/random/*.pyx", "numpy/random/src/{distributions,legacy}/*.c", "numpy/random/src/*/{mt19937,mt19937-jump,pcg64,philox,sfc64}.c"]
      cython: [numpy/.]
      include: [numpy/numpy/_core/include, numpy/numpy/random, numpy/numpy/random/src]
      flags: [-Os, -DNPY_NO_DEPRECATED_API=0, -U__GNUC_GNU_INLINE__]
      modules: [numpy.random._bounded_integers, numpy.random._common, numpy.random._generator, numpy.random._mt19937, numpy.random._pcg64,
                numpy.random._philox, numpy.random._sfc64, numpy.random.bit_generator, numpy.random.mtrand]
  install:
    files: ["numpy/**/*.py"]
    except: ["numpy/{_build_utils,_pyinstaller,distutils}/**", "**/{code_generators,src,lapack_lite,_examples}/**"]
    patches:
      - {file: numpy/__config__.py, from: numpy/__config__.py.in, every: '@\w+@', put: ""}
