"""Speed of the solvers beside scikit-learn and libFM, which are given the matrix of `mastery encode`."""

import csv
import json
import math
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from . import logs
from .harness import Argument, Bench, Run, UnavailableError, print_table, require, run, run_peer

PRODUCT = "Mastery"
DIM = 20


def encode(bench: Bench, log: logs.Log, features: str) -> Path:
    """Encode the whole training file, which is what Mastery's final fit sees."""
    if bench.device != "cpu":
        raise UnavailableError("these models train on the CPU only")
    folder = bench.scratch / "encoded"
    flags: list[Argument] = ["--qmatrix", log.qmatrix] if log.qmatrix else []
    flags += ["--data", log.train, "--features", features, "--counts", "log", "--libfm", "--out", folder]
    run(bench.bin / "mastery", "encode", "--trust-log", *flags)
    return folder


def final_fit_seconds(result: Run, history: Path) -> float:
    """Return the time of all training passes, less those of the first fit, which held validation rows out."""
    metrics = result.result
    kept, held = metrics["rows"]["train"], metrics["rows"]["valid"]
    passed = kept * metrics["epochs"] + (kept + held) * metrics["refit_epochs"]
    first_fit = sum(json.loads(line)["seconds"] for line in history.read_text().splitlines())
    return float(passed / metrics["train_rows_per_second"] - first_fit)


def best_lr(bench: Bench) -> None:
    """Best-LR beside scikit-learn"""
    require("sklearn", "scipy", "safetensors")
    log, out = logs.assistments(bench), bench.scratch / "best-lr"
    folder = encode(bench, log, "best-lr")
    files = [folder / "X-best-lr.npz", folder / "y-best-lr.npy", out / "model.safetensors"]
    our_seconds = []

    def train() -> Run:
        flags: list[Argument] = ["--model", "best-lr", "--l2", "1", "--out", out, "--overwrite", "--json"]
        result = run(bench.bin / "train", *log.flags, "--threads", bench.threads, *flags)
        our_seconds.append(final_fit_seconds(result, out / "history.jsonl"))
        return result

    contenders: dict[str, Callable[[], Run]] = {PRODUCT: train}
    for count in sorted({1, bench.threads}):
        contenders[f"threads={count}"] = partial(run_peer, "regression", *files, count)
    runs = bench.in_turns(contenders)
    whole, ours = min(turn.seconds for turn in runs.pop(PRODUCT)), min(our_seconds)
    results = [turn.result for turns in runs.values() for turn in turns]
    best: dict[str, Any] = {}
    for fit in sorted((fit for r in results for fit in r["fits"]), key=lambda f: (not f["arrived"], f["seconds"])):
        best.setdefault(fit["solver"], fit)

    rows = [[PRODUCT, f"{ours:.3f} s", "1.0", f"{results[0]['objective']:.2f}"]]
    for solver, fit in best.items():
        bound = "" if fit["arrived"] else "over "
        times = [f"{bound}{fit['seconds']:.3f} s", f"{bound}{fit['seconds'] / ours:.1f}"]
        rows.append([f"scikit-learn, {solver}", *times, f"{fit['objective']:.2f}"])
    print(f"\n{log.name}: one fit from the encoded matrix, at `--l2 1` and C = 1")
    print_table(["program", "fit", "Mastery's ratio", "objective"], rows)
    print(f"\nMastery fits {min(fit['seconds'] for fit in best.values()) / ours:.1f} times as fast as the fastest.")
    print(f"Its whole command, which reads, encodes, fits twice and scores, takes {whole:.2f} s.")


def bayesian_fm(bench: Bench) -> None:
    """Gibbs sampling beside libFM"""
    if not bench.libfm:
        raise UnavailableError("give the path of a libFM binary as --libfm")
    log = logs.assistments(bench)
    folder = encode(bench, log, "iswf")
    matrix, test, report = folder / "X-iswf.libfm", folder / "one-row.libfm", folder / "libfm.tsv"
    # libFM predicts its test rows within a sweep, so it is given only one.
    with matrix.open() as file:
        test.write_text(file.readline())
    with matrix.open() as file:
        rows = sum(1 for _ in file)
    sweeps = 3 * bench.epochs
    peer_seconds = []

    def libfm(program: Path) -> Run:
        files: list[Argument] = ["-train", matrix, "-test", test, "-meta", folder / "groups-iswf.txt", "-rlog", report]
        result = run(program, "-task", "c", "-method", "mcmc", "-dim", f"1,1,{DIM}", "-iter", sweeps, *files)
        with report.open() as file:
            # It has one thread, so this processor time is the least that a sweep can take.
            peer_seconds.append(sum(float(row["time_learn2"]) for row in csv.DictReader(file, delimiter="\t")) / sweeps)
        return result

    train = partial(bench.train, *log.flags, "--model", "bayesian-fm", "--features", "iswf", "--dim", DIM)
    runs = bench.in_turns({PRODUCT: partial(train, "--epochs", sweeps), "libFM": partial(libfm, bench.libfm.resolve())})
    ours, theirs = rows / max(turn.result["train_rows_per_second"] for turn in runs[PRODUCT]), min(peer_seconds)
    print(f"\n{log.name}: `iswf`, d = {DIM}, a prior for each field, the mean of {sweeps} sweeps")
    print_table(
        ["program", f"a sweep of {rows:,} rows", "Mastery's ratio"],
        [[name, f"{1000 * time:.1f} ms", f"{time / ours:.1f}"] for name, time in [(PRODUCT, ours), ("libFM", theirs)]],
    )


def das3h(bench: Bench) -> None:
    """das3h with ten times the skills"""
    contenders: dict[str, Callable[[], Run]] = {}
    for skills, rows in (100, bench.rows // 10), (1000, bench.rows // 10), (1000, bench.rows):
        log = bench.scratch / f"skills-{skills}-{rows}.csv"
        write_practice(log, skills, rows)
        contenders[f"{skills:,} skills, {rows:,} rows"] = partial(bench.train, "--data", log, "--model", "das3h")
    seconds = {name: min(turn.seconds for turn in turns) for name, turns in bench.in_turns(contenders).items()}
    few = next(iter(seconds.values()))
    print_table(
        ["log", "whole command", "ratio"], [[name, f"{s:.2f} s", f"{s / few:.1f}"] for name, s in seconds.items()]
    )


def write_practice(path: Path, skills: int, rows: int) -> None:
    """Each student returns to ten skills over some weeks. A skill has ten items, two with a second skill."""
    draws = random.Random(1)
    easiness = [draws.gauss(0.5, 1) for _ in range(10 * skills)]
    with path.open("w") as file:
        file.write("user,item,skill,correct,timestamp\n")
        for student in range(rows // 100):
            wins, time = dict.fromkeys(draws.sample(range(skills), 10), 0), 1_700_000_000
            for skill in draws.choices(list(wins), k=100):
                item, time = 10 * skill + draws.randrange(10), time + draws.choice([60, 60, 60, 200_000])
                odds = math.exp(easiness[item] + 0.4 * math.log1p(wins[skill]))
                wins[skill] += (correct := int(draws.random() < odds / (1 + odds)))
                names = f"{skill};{(skill + 1) % skills}" if item % 5 == 0 else skill
                file.write(f"{student},{item},{names},{correct},{time}\n")
