# C++ headers that other packages are built with.

- name: cppy
  version: "1.3.1"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: cppy-1.3.1-py3-none-any.whl, sha256: 7ca132b6ef6187384738804bd3a453d4eab7e3274df6dcd35e5d92aae3404717}]

- name: pybind11
  version: "2.13.6"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: pybind11-2.13.6-py3-none-any.whl, sha256: 237c41e29157b962835d356b370ededd57594a26d5894a795960f0047cb5caf5}]
