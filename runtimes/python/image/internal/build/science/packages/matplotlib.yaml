- name: matplotlib
  version: 3.10.9
  licences: ["LICENSE/*", "lib/matplotlib/mpl-data/fonts/ttf/LICENSE_DEJAVU"]
  skip: [/doc, /galleries, tests]
  origins: [{index: matplotlib-3.10.9.tar.gz, sha256: fd66508e8c6877d98e586654b608a0456db8d7e8a546eb1e2600efd957302358}]
  patches:
    # There is no /dev/null.
    - {file: src/_qhull_wrapper.cpp, find: 'fopen(STRINGIFY(MPL_DEVNULL), "w")', put: 'fopencookie(nullptr, "w", {})'}
    # In a static link, constructors run before there is an interpreter.
    - {file: &enums src/_enums.h, find: "    auto bind_enums(py::module mod) -> void\n    {", put: "std::vector<std::function<void()>> later;\nvoid bind_enums(py::module mod) { for (auto &f : later) f();"}
    - {file: *enums, find: "py::gil_scoped_acquire gil;", put: "later.push_back([args] {"}
    - {file: *enums, find: "return 0;", put: "}); return 0;"}
  libraries:
    - seconds: 200
      files: ["src/**/*.cpp", "extern/agg24-svn/src/agg_{bezier_arc,curves,image_filters,trans_affine,vcgen_contour,vcgen_dash,vcgen_stroke,vpgen_segmentator}.cpp"]
      except: [src/_tkagg.cpp]
      include: [matplotlib/extern/agg24-svn/include, pybind11/pybind11/include, freetype/include, qhull/src]
      flags: ['-DFREETYPE_BUILD_TYPE="system"', -DMPL_DEVNULL, -Wno-c++11-narrowing]
      unwinds: true
      modules: [matplotlib._c_internal_utils, matplotlib._image, matplotlib._path, matplotlib._qhull, matplotlib._tri,
                matplotlib.backends._backend_agg, matplotlib.ft2font]
  install:
    from: lib
    except: ["matplotlib/{sphinxext,backends/web_backend,mpl-data/images}/**"]
    patches:
      - {file: matplotlib/_version.py, put: "version = \"3.10.9\"\n"}
      - {file: matplotlib/mpl-data/matplotlibrc, find: "##backend: Agg", put: "backend: agg"}
      # There is no home folder, and no font but its own.
      - {file: matplotlib/__init__.py, find: "configdir = os.environ.get('MPLCONFIGDIR')", put: "configdir = '/tmp'"}
      - {file: matplotlib/font_manager.py, find: "*findSystemFonts(fontext=fontext)", put: ""}
      - {file: matplotlib/font_manager.py, every: 'timer = threading.*\n.*\n.*start\(\)|timer\.cancel\(\)', put: pass}

- name: qhull
  version: "2020.2"
  licences: [COPYING.txt]
  skip: [/html, /eg]
  origins:
    - {debian: pool/main/q/qhull/qhull_2020.2.orig.tar.gz, sha256: b5c2d7eb833278881b952c8a52d20179eab87766b00b865000469a45c1838b7e}
  libraries:
    - {seconds: 25, files: ["src/libqhull_r/*.c"], except: ["**/*rbox*"], flags: [-Os, -D_WASI_EMULATED_PROCESS_CLOCKS], unwinds: true}

# For Chinese, Japanese and Korean.
- name: wqy-microhei
  version: 0.2.0-beta
  licences: [LICENSE_Apache2.txt, AUTHORS.txt]
  origins:
    - {debian: pool/main/f/fonts-wqy-microhei/fonts-wqy-microhei_0.2.0-beta.orig.tar.gz, sha256: 2802ac8023aa36a66ea6e7445854e3a078d377ffff42169341bd237871f7213e}
  install: {files: [wqy-microhei.ttc], to: matplotlib/mpl-data/fonts/ttf}
