"""Item parameters, abilities and chances of knowing, beside those of R's mirt and of pyBKT."""

import csv
import os
import shutil
from collections.abc import Container
from pathlib import Path
from statistics import correlation, fmean

from .harness import Argument, Bench, CommandError, UnavailableError, print_table, run

PEERS = Path(__file__).parent / "peers"
Rows = list[dict[str, str]]
# Pairs of our value and the peer's, under the name of what they are.
Pairs = dict[str, list[tuple[float, float]]]
# Both programs fit one model, so a mean gap above this share of a constant's is a fault.
TOLERANCE = 0.05


def irt(bench: Bench) -> None:
    """IRT parameters and abilities beside R's mirt"""
    log = (bench.logs or Path()) / "fraction" / "log.csv"
    if not (log.exists() and shutil.which("Rscript")):
        raise UnavailableError("it needs fraction/ under --logs, and an Rscript that has mirt")
    pairs: Pairs = {}
    for model, item_type in [("2pl", "2PL"), ("rasch", "Rasch")]:
        run("Rscript", PEERS / "mirt.R", log, item_type, bench.scratch)
        for key, file, flags, columns in [
            ("item", "items.csv", [], ["discrimination", "difficulty"] if model == "2pl" else ["difficulty"]),
            ("user", "abilities.csv", ["--abilities"], ["ability"]),
        ]:
            # A student's last row has their ability given all their answers.
            ours = {row[key]: row for row in mastery(bench, "irt", "--data", log, "--model", model, *flags)}
            theirs = rows((bench.scratch / file).read_text())
            for column in [name + suffix for name in columns for suffix in ("", "_se")]:
                pairs[f"{model} {column}"] = [(float(ours[row[key]][column]), float(row[column])) for row in theirs]
    report(pairs, judged=pairs)


def bkt(bench: Bench) -> None:
    """Chances of knowing beside pyBKT's"""
    folder, python = (bench.logs or Path()) / "fraction", os.environ.get("PYBKT_PYTHON")
    if not (python and folder.exists()):
        raise UnavailableError("it needs fraction/ under --logs, and PYBKT_PYTHON set to a Python that has pyBKT")
    fitted, tables = bench.scratch / "bkt", bench.scratch / "bkt-tables"
    files: list[Argument] = ["--data", folder / "train.csv", "--test", folder / "test.csv"]
    run(bench.bin / "train", "--model", "bkt", *files, "--qmatrix", folder / "qmatrix.csv", "--out", fitted)
    run(bench.bin / "mastery", "export", fitted, "--format", "csv", "--out", tables)
    train, test = traces = [bench.scratch / "train-trace.csv", bench.scratch / "test-trace.csv"]
    for log, trace in zip(["train.csv", "test.csv"], traces, strict=True):
        run(bench.bin / "mastery", "trace", fitted, "--data", folder / log, "--latent", "--out", trace)
    theirs, skills = run(python, PEERS / "bkt.py", train, test).result, rows((tables / "skills.csv").read_text())
    pairs: Pairs = {
        name: [(float(row[name]), theirs["skills"][row["skill"]][name]) for row in skills]
        for name in ("initial", "learn", "guess", "slip")
    }
    ours = [float(row["before"]) for row in rows(test.read_text())]
    pairs["chance of knowing"] = list(zip(ours, theirs["known"], strict=True))
    # One skill has two items, which do not determine its four parameters.
    report(pairs, judged=["chance of knowing"])


def rows(text: str) -> Rows:
    return list(csv.DictReader(text.splitlines()))


def mastery(bench: Bench, *arguments: Argument) -> Rows:
    return rows(run(bench.bin / "mastery", *arguments).output)


def report(pairs: Pairs, judged: Container[str]) -> None:
    table, faults = [], []
    for name, values in pairs.items():
        ours, theirs = zip(*values, strict=True)
        gaps, mean = [abs(a - b) for a, b in values], fmean(theirs)
        if len(set(ours)) == 1 or len(set(theirs)) == 1:
            raise CommandError(f"one side gives the same {name} throughout, so it has fitted nothing")
        baseline = fmean(abs(value - mean) for value in theirs)
        figures = [fmean(gaps), max(gaps), correlation(ours, theirs), baseline]
        table.append([name, str(len(values)), *(f"{figure:.4f}" for figure in figures)])
        if name in judged and fmean(gaps) > TOLERANCE * baseline:
            faults.append(name)
    print_table(["value", "count", "mean gap", "largest gap", "correlation", "a constant's mean gap"], table)
    if faults:
        raise CommandError(f"the peer differs in {', '.join(faults)}")
