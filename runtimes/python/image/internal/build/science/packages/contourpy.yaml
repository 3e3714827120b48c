- name: contourpy
  version: 1.3.3
  licences: [LICENSE]
  skip: [/docs, /tests]
  origins: [{index: contourpy-1.3.3.tar.gz, sha256: 083e12155b210502d0bca491432bb04d56dc3432f95a979b429f2848c3dbe880}]
  libraries:
    - seconds: 90
      files: ["src/*.cpp"]
      include: [pybind11/pybind11/include]
      flags: [-Os, -DCONTOURPY_VERSION=1.3.3]
      unwinds: true
      modules: [contourpy._contourpy]
  install: {from: lib}
