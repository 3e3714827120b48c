# Packages with nothing to compile.

- name: beautifulsoup4
  version: "4.15.0"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: beautifulsoup4-4.15.0-py3-none-any.whl, sha256: d6f88de62e1d4e38ecb1077eb9724cd0eff29d2a08ca16a401e9b9e93f117cf9}]
  install: {}

- name: cycler
  version: "0.12.1"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: cycler-0.12.1-py3-none-any.whl, sha256: 85cef7cff222d8644161529808465972e51340599459b8ac3ccbac5a854e0d30}]
  install: {}

- name: et-xmlfile
  version: "2.0.0"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: et_xmlfile-2.0.0-py3-none-any.whl, sha256: 7a91720bc756843502c3b7504c77b8fe44217c85c537d85037f0f536151b2caa}]
  install: {}

- name: fonttools
  version: "4.69.1"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: fonttools-4.69.1-py3-none-any.whl, sha256: 20e9dfac71694d9eeae48bb53c877bdf43b914794d69a769940728a1929cc835}]
  install: {}

- name: mpmath
  version: "1.3.0"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: mpmath-1.3.0-py3-none-any.whl, sha256: a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c}]
  install: {}

- name: openpyxl
  version: "3.1.5"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: openpyxl-3.1.5-py2.py3-none-any.whl, sha256: 5282c12b107bffeef825f4617dc029afaf41d0ea60823bbb665ef3079dc79de2}]
  install: {}

- name: packaging
  version: "26.4"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: packaging-26.4-py3-none-any.whl, sha256: 81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2}]
  install: {}

- name: pyparsing
  version: "3.3.4"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: pyparsing-3.3.4-py3-none-any.whl, sha256: 908d480b884e4c8418067f47abf4c4a90ac920b2b4e9436d6ca18080337b2dac}]
  install: {}

- name: pypdf
  version: "7.4.2"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: pypdf-7.4.2-py3-none-any.whl, sha256: 50c057d2928b337757944aff50d9da4f72666381f9f94f3684f490f1380bd3f7}]
  install: {}

- name: python-dateutil
  version: "2.9.0.post0"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: python_dateutil-2.9.0.post0-py2.py3-none-any.whl, sha256: a8b2bc7bffae282281c8140a97d3aa9c14da0b136dfe83f850eea9a5f7470427}]
  install: {}

- name: pytz
  version: "2026.6"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: pytz-2026.6-py2.py3-none-any.whl, sha256: 7fed3fee8fd6bd4a2b7b75a8d56021d0624127bf69bd5691f115db929ac570b3}]
  install: {}

- name: six
  version: "1.17.0"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: six-1.17.0-py2.py3-none-any.whl, sha256: 4721f391ed90541fddacab5acf947aa0d3dc7d27b2e1e8eda2be8970586c3274}]
  install: {}

- name: soupsieve
  version: "4.1.6"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: soupsieve-4.1.6-py3-none-any.whl, sha256: 85558f511c7d71e6695637939f3ff5997d54100abeca44df0d02903fe9368808}]
  install: {}

- name: sympy
  version: "1.14.0"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: sympy-1.14.0-py3-none-any.whl, sha256: e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5}]
  install:
    except: ["*.data/**"]
    patches:
      # There is no ctypes.
      - {file: sympy/external/gmpy.py, find: "from ctypes import c_long, sizeof\n", put: ""}
      - {file: sympy/external/gmpy.py, find: sizeof(c_long), put: "4"}

- name: tabulate
  version: "0.10.0"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: tabulate-0.10.0-py3-none-any.whl, sha256: f0b0622e567335c8fabaaa659f1b33bcb6ddfe2e496071b743aa113f8774f2d3}]
  install: {}

- name: typing-extensions
  version: "4.16.0"
  licences: ["*.dist-info/**/LICEN*"]
  origins: [{index: typing_extensions-4.16.0-py3-none-any.whl, sha256: 481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8}]
  install: {}

- name: pyyaml
  version: 6.0.3
  licences: [LICENSE]
  origins: [{index: pyyaml-6.0.3.tar.gz, sha256: d76623373421df22fb4cf8817020cbb7ef15c725b9d5e45f17e189bfc384190f}]
  install: {from: lib, files: ["yaml/*.py"]}
