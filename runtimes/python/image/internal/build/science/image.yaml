# What the science image adds to the base. Each file in packages/ describes one package, with the libraries that only it needs.

tools:
  - name: python3 # with Cython, to generate C; the version is Cython's
    version: 3.1.6
    probe: [-B, -s, -c, "import sys, Cython; print(Cython.__version__ if sys.version_info >= (3, 11) else sys.version)"]
    origins:
      - {conda: cython=3.1.6 python=3.12, within: bin/python3}
      - {venv: cython==3.1.6, within: bin/python3}

preload: [numpy, pandas, matplotlib.pyplot, _belljar.science]
