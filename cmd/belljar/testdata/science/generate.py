"""Writes the files that analysis.py reads: generate.py FOLDER."""

import sys

import numpy as np
import pandas as pd

folder, rows, rng = sys.argv[1], 1_000_000, np.random.default_rng(7)
seconds = rng.integers(0, 2 * 365 * 86400, rows)
pd.DataFrame(
    {
        "order": np.arange(rows) + 10**10,
        "time": pd.Timestamp("2023-01-01") + pd.to_timedelta(seconds, unit="s"),
        "shop": np.char.add("S", rng.integers(100, 140, rows).astype(str)),
        "item": rng.integers(0, 500, rows),
        "count": rng.integers(1, 9, rows) + seconds // 20_000_000,
        "cents": rng.integers(10_000, 900_000, rows),
        "rebate": rng.random(rows).round(2),
    }
).to_csv(f"{folder}/orders.csv", index=False)
shops = pd.DataFrame({"门店": [f"S{n}" for n in range(100, 140)], "地区": ["华北", "华东", "华南", "西部"] * 10})
shops.to_csv(f"{folder}/shops.csv", index=False, encoding="gbk")
pd.DataFrame({"item": range(500), "margin": rng.random(500)}).to_excel(f"{folder}/items.xlsx", index=False)
