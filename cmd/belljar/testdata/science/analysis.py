"""An analysis as a model would write it: analysis.py FOLDER."""

import os
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

folder = sys.argv[1]
assert os.path.getsize(f"{folder}/orders.csv") > 50e6
orders = pd.read_csv(f"{folder}/orders.csv", parse_dates=["time"])
shops = pd.read_csv(f"{folder}/shops.csv", encoding="gbk")
items = pd.read_excel(f"{folder}/items.xlsx")

orders["revenue"] = orders["count"] * orders["cents"]
orders = orders.merge(shops, left_on="shop", right_on="门店").merge(items, on="item")
orders["profit"] = orders["revenue"] * orders["margin"] * (1 - orders["rebate"]) / 100
regions = orders.groupby("地区").agg(orders=("order", "nunique"), cents=("revenue", "sum"), profit=("profit", "mean"))
monthly = orders.resample("MS", on="time")["revenue"].sum() / 1e8
months = np.arange(len(monthly))
slope, intercept = np.polyfit(months, monthly, 1)

print(
    regions.to_csv(),
    monthly.to_csv(),
    orders["order"].sum(),
    orders["profit"].median(),
    f"{slope:.10g} {intercept:.10g}",
)

_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
left.plot(monthly.index, monthly, "o-", label="收入")
left.plot(monthly.index, slope * months + intercept, "--", label="趋势")
left.set(title="每月收入", ylabel="百万元")
left.tick_params(axis="x", rotation=30)
left.legend()
regions["profit"].plot.bar(ax=right, title="平均利润 (mean profit)", rot=0)
plt.show()

with pd.ExcelWriter("report.xlsx") as workbook:
    regions.to_excel(workbook, sheet_name="地区")
    monthly.to_excel(workbook, sheet_name="monthly")
print(
    pd.read_excel("report.xlsx", sheet_name="地区").to_csv(), pd.read_excel("report.xlsx", sheet_name="monthly").shape
)
