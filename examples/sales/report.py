"""Adds up revenue by region, from a folder that the policy grants."""

import csv
from collections import defaultdict
from decimal import Decimal

revenue: defaultdict[str, Decimal] = defaultdict(Decimal)
with open("/data/sales.csv", newline="") as sales:
    for row in csv.DictReader(sales):
        revenue[row["region"]] += Decimal(row["revenue"])

for region, total in sorted(revenue.items()):
    print(region, total)
