"""Prints what a 32-bit numpy would get wrong. It must print the same in the sandbox as natively."""

import warnings
from io import StringIO

import numpy as np
import pandas as pd

EXPRESSIONS = """
np.array([1, 2]), np.arange(3), np.zeros(2, int), np.int_(1), np.uint(1), np.intp(1), np.full(2, 7)
np.asarray(True) + 1
np.arange(100_000).sum(), np.arange(1, 21).prod(), np.cumsum([2**31 - 1] * 3), np.array([50_000]) ** 2
np.dot([10**5], [10**5])
np.full(3, 2**31 - 1, np.int32).sum(), np.full(3, 2**32 - 1, np.uint32).sum(), np.full(40, 2, np.uint8).prod()
np.trace(np.eye(2, dtype=bool))
(big > 5).sum() * 10**6, np.count_nonzero(big) * 10**6, np.count_nonzero([big], axis=1) ** 2, np.bincount(big % 2) ** 3
big.argsort()[-2:] ** 2, big.argmax() ** 2, (-big).argmin(keepdims=True) ** 2, np.argpartition(big, [99_999])[-1:] ** 2
np.where(big > 99_998)[0] ** 2, np.flatnonzero(big)[-1] ** 2, np.argwhere(big == 99_999) ** 2
np.lexsort([big])[-1] ** 2
np.searchsorted(big, 99_999) ** 2, np.searchsorted(big, [99_999], sorter=big) ** 2, np.digitize([99_999], big) ** 2
np.histogram(big, 2)[0] ** 2, *np.unique(big // 50_000, return_index=True, return_counts=True), np.indices((2,))
*np.unravel_index([5], (2, 3)), np.ravel_multi_index(([1], [2]), (2, 3)), np.tril_indices(2)[0]
np.strings.str_len(["ab"])
big[few], big.take(few), big.flat[few], np.repeat(few, few), np.choose(few, [1, 2, 3]), np.add.reduceat(big, few)
np.bincount(few)
np.delete(few, few[:1]), np.insert(few, few, 9), np.take_along_axis(big, few, 0), np.partition(few, few)
np.tile(few, few[:1])
big.argmax(out=np.array(2**40)), big[few.astype(np.uint32)], big[few.astype(np.uint64)], np.roll(few, few[0])
np.zeros(few[:2])
big[np.array([2**32])]
big.take(np.array([2**32 + 1]))
np.put(big.copy(), np.array([2**32]), 1)
np.add.at(big.copy(), np.array([2**32]), 1)
big[np.array([1.0])]
np.strings.find(words, "b"), np.strings.zfill(words, 4), np.strings.replace(words, "b", "cd")
np.strings.count(words.astype("T"), "b")
np.save(file, few), np.load(file), big.tofile(file), np.fromfile(file, int, 2, offset=80), few.tofile(file, ",")
np.fromfile(file, sep=",")
repr(few), repr(few[0]), repr(few.astype(np.int32)), repr(few.dtype), few.dtype.str, isinstance(few[0], np.int64)
repr(frame.dtypes)
np.array([2**32 + 5]).astype(np.int32), np.array([2**32 + 5], np.int64).view(np.int32)
np.int64(2**62) * 4
np.array([1]) // 0
legacy.randint(0, 2**40, 2), legacy.randint(100, size=3), legacy.permutation(5), legacy.choice(10, 3)
legacy.poisson(1e10, 2)
legacy.binomial(10**10, 0.5, 2), legacy.multinomial(10**10, [0.5, 0.5]), legacy.geometric(1e-11, 2), legacy.randn(2)
legacy.zipf(2, 2)
modern.integers(0, 2**40, 2), modern.permutation(5), modern.choice(10, 3, replace=False), modern.normal(size=2)
modern.random(2)
np.linalg.solve([[3, 1], [1, 2]], [9, 8]).round(9), np.linalg.eigvalsh([[2, 1], [1, 2]]).round(9)
abs(np.fft.rfft(few)).round(9)
np.linalg.inv([[1, 2], [2, 4]])
frame.n.sum(), (frame.n * frame.n).max(), frame.groupby("k").n.sum().values, frame.k.value_counts().values ** 2
frame.index.values[-1] ** 2
frame.groupby("k").cumcount().values[-1] ** 2, frame.n.factorize()[0][-1] ** 2, frame.n.argsort().values[-1] ** 2
frame.n.idxmax() ** 2
frame.index.get_indexer([99_999]) ** 2, frame.n.astype(int).values[:1], frame.n.rolling(3).max().values[-1]
frame.n.quantile(0.3)
frame.sample(3, random_state=1).n.values, pd.crosstab(frame.k, frame.n % 3).values ** 3
frame.groupby("k").n.quantile(0.5).values
frame.take([2**32])
frame.iloc[[2**32]]
pd.cut(frame.n, 3).value_counts().values, pd.IntervalIndex.from_breaks([0, 2, 4]).get_indexer([1, 3])
pd.read_json(StringIO('[{"n": 9007199254740993}]')).n.values
pd.read_csv(StringIO("n\\n9007199254740993")).n.values
pd.to_datetime(["2100-03-28 12:00"]).tz_localize("Europe/Oslo").asi8, pd.Timestamp("2100-01-01").timestamp()
pd.Timedelta(days=10**5).value
"""

words, file = np.array(["ab", "b"]), "few.npy"
big, few = np.arange(100_000), np.array([2, 0, 1])
legacy, modern = np.random.RandomState(1), np.random.default_rng(1)
frame = pd.DataFrame({"n": big, "k": big % 2})

warnings.simplefilter("error")
for line in EXPRESSIONS.strip().splitlines():
    try:
        values = eval(f"({line},)", globals(), {"StringIO": StringIO})
    except (ArithmeticError, IndexError, RuntimeWarning, np.linalg.LinAlgError) as error:
        print(line, "->", type(error).__name__)
    else:
        print(line, "->", [(str(getattr(v, "dtype", type(v))), np.asarray(v).tolist()) for v in values])
