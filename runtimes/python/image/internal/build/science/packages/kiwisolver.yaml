- name: kiwisolver
  version: 1.4.9
  licences: [LICENSE]
  origins: [{index: kiwisolver-1.4.9.tar.gz, sha256: c3b22c26c6fd6811b0ae8363b95ca8ce4ea3c202d3d0975b2914310ceb1bcc4d}]
  libraries:
    - {seconds: 25, files: ["py/src/*.cpp"], include: [kiwisolver/., cppy/cppy/include], flags: [-Os], unwinds: true, modules: [kiwisolver._cext]}
  install: {from: py, files: ["kiwisolver/*.py"]}
