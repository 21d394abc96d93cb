"""Time pandas in reading a log and coding its ids. The arguments are the file, the engine and the number of threads."""

import json
import sys
import time

import pandas as pd

IDS = ["user", "item", "skill"]


def main(path: str, engine: str, threads: str) -> None:
    if engine == "pyarrow":
        import pyarrow

        pyarrow.set_cpu_count(int(threads))
    start = time.perf_counter()
    # Like Mastery, it converts only the columns that have a role.
    table = pd.read_csv(path, engine=engine, usecols=[*IDS, "correct", "timestamp"])
    users, items, _ = (len(pd.factorize(table[name], sort=True)[1]) for name in IDS)
    seconds = time.perf_counter() - start
    print(json.dumps({"answers": len(table), "users": users, "items": items, "reading_seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
