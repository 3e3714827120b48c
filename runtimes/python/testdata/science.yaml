# What the science image does for a model. Its answers are compared with native ones in cmd/belljar.

the large imports have been made:
  code: |
    import sys
    [name for name in ("numpy", "pandas", "matplotlib.pyplot") if name not in sys.modules]
  value: "[]"

every package works:
  code: |
    import io, bs4, dateutil.parser, importlib.metadata, openpyxl, pandas, pypdf, sympy, yaml, matplotlib.pyplot as plt
    x = sympy.Symbol("x")
    print(sympy.integrate(2 * x, x), yaml.safe_load("a: [1]"), dateutil.parser.parse("3 May 2020").date())
    print(bs4.BeautifulSoup("<p><b>hi</b>", "html.parser").select_one("p b").text, importlib.metadata.version("numpy")[:2])
    print(pandas.DataFrame({"a": [1]}).to_markdown(index=False).split())
    plt.title("Sales")
    plt.savefig(document := io.BytesIO(), format="pdf")
    plt.close()
    print("Sales" in pypdf.PdfReader(document).pages[0].extract_text())
  stdout: |
    x**2 {'a': [1]} 2020-05-03
    hi 2.
    ['|', 'a', '|', '|----:|', '|', '1', '|']
    True

a C++ exception becomes Python's, again and again:
  code: |
    import contourpy, io, kiwisolver, matplotlib.ft2font, matplotlib.tri, numpy
    solver, x = kiwisolver.Solver(), kiwisolver.Variable()
    solver.addConstraint(x == 1)
    for fail in (
        lambda: solver.addConstraint(x == 2),
        lambda: contourpy.contour_generator(z=numpy.eye(3)).filled(2, 1),
        lambda: matplotlib.ft2font.FT2Font(io.BytesIO(b"no font")),
        lambda: matplotlib._path.points_in_path(numpy.zeros((1, 3)), 0, None, None),
        lambda: matplotlib._path.point_in_path("a"),
    ):
        for _ in range(20_000):  # enough to use up the stack, if any were lost
            try:
                fail()
            except Exception as error:
                name = type(error).__name__
        print(name)
  stdout: "UnsatisfiableConstraint\nValueError\nRuntimeError\nValueError\nTypeError\n"

Python's exception passes through C++:
  code: |
    import matplotlib._path
    class Path:
        vertices = property(lambda self: 1 / 0)
    matplotlib._path.point_in_path(0, 0, 0, Path(), None)
  status: error
  exit_code: 1
  error: ZeroDivisionError

a longjmp becomes an exception:
  code: |
    import io, matplotlib.tri
    from PIL import Image
    Image.linear_gradient("L").save(file := io.BytesIO(), "jpeg")
    print(abs(Image.open(file).getpixel((0, 128)) - 128) < 3)
    broken = file.getvalue().replace(b"\xff\xc4\x00\x1f\x00", b"\xff\xc4\x00\x1f\x0f")
    for fail in (Image.open(io.BytesIO(broken)).load, lambda: matplotlib.tri.Triangulation([0, 1, 2], [0, 1, 2])):
        try:
            fail()
        except Exception as error:
            print(type(error).__name__, str(error)[:18])
  stdout: "True\nOSError broken data stream\nRuntimeError Error in qhull Del\n"

C++ that runs out of memory raises:
  code: |
    from matplotlib.backends.backend_agg import RendererAgg
    try:
        RendererAgg(20_000, 20_000, 100)
    except MemoryError:
        print(RendererAgg(2, 2, 100).buffer_rgba().shape)
  stdout: "(2, 2, 4)\n"

native loops are stopped:
  code: |
    import numpy as np
    np.broadcast_to(1.0, (40_000, 6_000)).__matmul__(np.ones((6_000, 1_000)))
  limits: {timeout: 200ms}
  status: timeout
  exit_code: 124

every kind of plot draws, with Chinese labels and no warning:
  code: |
    import matplotlib.pyplot as plt, numpy as np, pandas as pd, warnings
    warnings.simplefilter("error")
    z, (x, y) = np.arange(25.0).reshape(5, 5), np.random.rand(2, 20)
    figure, axes = plt.subplots(3, 3, layout="constrained")
    a = iter(axes.flat)
    next(a).clabel(axes[0, 0].contour(z))
    next(a).tricontourf(x, y, x)
    figure.colorbar(next(a).imshow(z))
    next(a).pie([1, 2], labels=["北京", "서울とうきょう"])
    next(a).loglog(x, y)
    next(a).hist(x)
    next(a).boxplot(z)
    pd.Series(x, pd.date_range("2024", periods=20)).plot(ax=next(a))
    next(a).text(0, 0, r"$\sqrt{x}$")
    plt.figure().add_subplot(projection="3d").plot_surface(z, z.T, z)
    for kind in ("png", "jpg", "svg", "pdf"):
        figure.savefig("/tmp/plot." + kind)

a font that is missing is reported once:
  code: |
    import matplotlib.pyplot as plt
    plt.rcParams["font.sans-serif"] = ["SimHei"]
    plt.plot([-1, 1], label="收入")
    _ = plt.legend()
  stderr: '^[^\n]*SimHei\n$'

a frame shows all its columns:
  code: |
    import pandas as pd
    pd.DataFrame({"地区": ["华北", "x"], **{f"a_long_column_{n}": n for n in range(6)}})
  value: |2-
       地区  a_long_column_0  a_long_column_1  a_long_column_2  a_long_column_3  a_long_column_4  a_long_column_5
    0  华北                0                1                2                3                4                5
    1     x                0                1                2                3                4                5

a missing package is answered with those that there are:
  code: import scipy
  status: error
  exit_code: 1
  stderr: "numpy, openpyxl, .*use numpy, sympy"

an array that does not fit on the disk is an error:
  code: |
    import numpy as np
    np.save("/tmp/big.npy", np.zeros(10**6))
  limits: {disk: 1MiB}
  status: error
  exit_code: 1
  error: OSError
  denials: [limits.disk]
