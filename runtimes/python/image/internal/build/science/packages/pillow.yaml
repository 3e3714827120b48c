- name: pillow
  version: 12.3.0
  licences: [LICENSE]
  skip: [/Tests, /docs]
  origins: [{index: pillow-12.3.0.tar.gz, sha256: 3b8182a766685eaa002637e28b4ec8d6b18819a0c71f579bf0dbaa5830297cce}]
  patches:
    # WebAssembly traps on a call with more or fewer arguments than the function has.
    - {file: src/_imaging.c, every: '^(ExportArrow\w+\(ImagingObject \*self)', put: "${1}, PyObject *args"}
  libraries:
    - seconds: 50
      files: ["src/{_imaging,_imagingft,_imagingmath,_imagingmorph,decode,display,encode,map,outline,path}.c", "src/libImaging/*.c"]
      except: ["**/Jpeg{De,En}code.c"]
      include: &headers [pillow/src/libImaging, zlib/., libjpeg-turbo/., freetype/include]
      flags: &features [-DHAVE_PROTOTYPES, -DSTDC_HEADERS, -DHAVE_LIBZ, -DHAVE_LIBJPEG, '-DPILLOW_VERSION="12.3.0"']
      modules: [PIL._imaging, PIL._imagingft, PIL._imagingmath, PIL._imagingmorph]
    - {name: jpeg, seconds: 2, files: ["src/libImaging/Jpeg{De,En}code.c"], include: *headers, flags: *features, unwinds: true}
  install: {from: src, files: ["PIL/*.py"]}

- name: libjpeg-turbo
  version: 2.1.5
  licences: [LICENSE.md, README.ijg]
  skip: [/simd, /java, /testimages, /doc, /fuzz]
  origins:
    - {debian: pool/main/libj/libjpeg-turbo/libjpeg-turbo_2.1.5.orig.tar.gz, sha256: 254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c}
  patches:
    - file: jconfig.h
      put: |
        #define JPEG_LIB_VERSION 62
        #define LIBJPEG_TURBO_VERSION 2.1.5
        #define LIBJPEG_TURBO_VERSION_NUMBER 2001005
        #define BITS_IN_JSAMPLE 8
        #define C_ARITH_CODING_SUPPORTED 1
        #define D_ARITH_CODING_SUPPORTED 1
        #define MEM_SRCDST_SUPPORTED 1
    - file: jconfigint.h
      put: |
        #define PACKAGE_NAME "libjpeg-turbo"
        #define VERSION "2.1.5"
        #define BUILD "belljar"
        #define INLINE inline
        #define THREAD_LOCAL
        #define FALLTHROUGH
        #define SIZEOF_SIZE_T 4
    - {file: jversion.h, from: jversion.h.in, every: "@COPYRIGHT_YEAR@", put: 1991-2023}
  libraries:
    - seconds: 25
      files: ["j*.c"]
      except: ["*{565,ext,-tj}.c", "{jcstest,jpegtran,jstdhuff}.c"]
      include: [libjpeg-turbo/.]
      unwinds: true
