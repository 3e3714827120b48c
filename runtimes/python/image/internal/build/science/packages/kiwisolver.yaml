- name: kiwisolver
  version: 1.4.9
  licences: [LICENSE]
  origins: [{index: kiwisolver-1.4.9.tar.gz, sha256: c3b22c26c6fd6811b0ae8363b95ca8ce4ea3c202d3d0975b2914310ceb1bcc4d}]
  patches:
    # WebAssembly traps on a call with more or fewer arguments than the function has.
    - file: py/src/*.cpp
      every: '^(\w+_(expression|op|strength|violated|constant|terms|value|dumps?|reset|updateVariables|weak|medium|strong|required|coefficient|variable|context|name))\( ?(\w+) ?\* ?self ?\)'
      put: "${1}(${3} *self, void *)"
  libraries:
    - {seconds: 25, files: ["py/src/*.cpp"], include: [kiwisolver/., cppy/cppy/include], flags: [-Os], unwinds: true, modules: [kiwisolver._cext]}
  install: {from: py, files: ["kiwisolver/*.py"]}
