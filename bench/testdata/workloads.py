"""What an interpreter spends its time on. Each workload returns a number, which all engines must agree on."""

import json
import re
import time


def calls():
    def routes(across, down):
        if across == 0 or down == 0:
            return 1
        return routes(across - 1, down) + routes(across, down - 1)

    return routes(8, 8)


def arithmetic():
    checksum = 0
    for step in range(40_000):
        checksum += (step * step + 3) % 11
    return checksum


def dicts():
    stock = {}
    for order in range(12_000):
        item = "sku-" + str(order % 601)
        stock[item] = stock.get(item, 0) + 2
    return len(stock)


def serialising():
    orders = [{"number": n, "buyer": "b" + str(n), "total": n / 7} for n in range(1500)]
    return len(json.loads(json.dumps(orders))[-1]["buyer"])


def sorting():
    return sorted([n * 4099 % 30011 for n in range(20_000)])[1000]


def matching():
    return len(re.findall(r"[a-z]+-\d+:\w+", "a line from server-17:started with more words " * 1500))


def report(workload):
    times = []
    for _ in range(4):
        start = time.perf_counter_ns()
        answer = workload()
        times.append(time.perf_counter_ns() - start)
    print(answer, min(times))
