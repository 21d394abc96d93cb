"""Reading speed beside pandas."""

import importlib.util
from collections.abc import Callable
from functools import partial

from . import logs
from .harness import Bench, CommandError, Run, print_table, require, run, run_peer


def read_csv(bench: Bench) -> None:
    """Reading a CSV file and coding its ids, beside pandas"""
    require("pandas")
    rows = 5 * bench.rows
    path, threads = logs.sample(bench, rows), str(bench.threads)
    contenders: dict[str, Callable[[], Run]] = {
        "mastery summary": partial(run, bench.bin / "mastery", "summary", path, "--json", env={"GOMAXPROCS": threads})
    }
    for engine in ["c", "pyarrow"] if importlib.util.find_spec("pyarrow") else ["c"]:
        contenders[f"pandas, engine {engine}"] = partial(run_peer, "read_csv", path, engine, threads)

    table, rates = [], []
    runs = bench.in_turns(contenders)
    counts = {name: [turns[0].result[key] for key in ("answers", "users", "items")] for name, turns in runs.items()}
    if any(counted != [rows, *counts["mastery summary"][1:]] for counted in counts.values()):
        raise CommandError(f"they count different answers, students or items in {rows} rows: {counts}")
    for name, turns in runs.items():
        rates.append(rows / min(turn.result.get("reading_seconds", turn.seconds) for turn in turns))
        whole = min(turn.seconds for turn in turns)
        table.append([name, f"{rates[-1]:,.0f}", f"{rates[0] / rates[-1]:.2f}", f"{whole:.2f} s"])
    print(f"\n{rows:,} simulated rows. Mastery's rate is of its whole command, and pandas's of its calls alone.")
    print_table(["program", "rows/s", "Mastery's ratio", "whole command"], table)
