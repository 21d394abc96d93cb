"""What is known of an answer beside its outcome, and the state of a card in memory (FSRS-6)."""

import math
from bisect import bisect_right
from typing import Any

from history import Card, Facts

DAY = 24 * 3600
AGAIN, HARD, GOOD, EASY = 1, 2, 3, 4
SLOWER_LIMIT = 3


class Days:
    """The recipe's `days`, which say when the learner's begin."""

    def __init__(self, stored: dict[str, Any]) -> None:
        changes = stored.get("changes", [])
        self.start: int = stored.get("start", 0)
        self.changed: list[float] = [change["from"] for change in changes]
        self.offsets: list[int] = [stored.get("offset", 0), *(change["offset"] for change in changes)]

    def number(self, time: float) -> int:
        return int((time + (self.offsets[bisect_right(self.changed, time)] - self.start)) // DAY)

    def between(self, earlier: float, later: float) -> int:
        return max(self.number(later) - self.number(earlier), 0)


def grade_of(facts: Facts, correct: bool) -> int:
    """Return a grade that agrees with the outcome."""
    if not correct:
        return AGAIN
    return facts.grade if facts.grade in (HARD, EASY) else GOOD


class Memory:
    def __init__(self, fitted: dict[str, Any], days: Days) -> None:
        self.days = days
        self.w: list[float] = fitted["parameters"]
        self.rates: list[float] = fitted["rates"]

    def recall(self, card: Card, days: int) -> float:
        factor = math.pow(0.9, -1 / self.w[20]) - 1
        return math.pow(1 + factor * days / card.stability, -self.w[20])

    def numbers(self, card: Card, now: float) -> dict[str, float]:
        days = self.days.between(card.time, now) if card.grade else 0
        chance = min(max(self.recall(card, days) if days else self.rates[card.grade], 1e-4), 1 - 1e-4)
        return {
            "recall": chance,
            "recall_logit": math.log(chance / (1 - chance)),
            "days": days,
            "stability": card.stability,
            "difficulty": card.difficulty,
            "is_review": days > 0,
        }

    def first_difficulty(self, grade: int) -> float:
        return self.w[4] - math.exp(self.w[5] * (grade - 1)) + 1

    def review(self, card: Card, grade: int, time: float) -> Card:
        w = self.w
        stability, difficulty = w[grade - 1], self.first_difficulty(grade)
        if card.grade:
            stability = self.next_stability(card, grade, self.days.between(card.time, time))
            moved = card.difficulty - w[6] * (grade - GOOD) * (10 - card.difficulty) / 9
            difficulty = w[7] * self.first_difficulty(EASY) + (1 - w[7]) * moved
        return Card(max(stability, 0.001), min(max(difficulty, 1), 10), time, grade)

    def next_stability(self, card: Card, grade: int, days: int) -> float:
        w, s, d = self.w, card.stability, card.difficulty
        if not days:
            growth = math.exp(w[17] * (grade - GOOD + w[18])) * math.pow(s, -w[19])
            return s * (max(growth, 1) if grade != AGAIN else growth)
        forgotten = 1 - self.recall(card, days)
        if grade == AGAIN:
            relearned = w[11] * math.pow(d, -w[12]) * (math.pow(s + 1, w[13]) - 1) * math.exp(w[14] * forgotten)
            return min(relearned, s / math.exp(w[17] * w[18]))
        bonus = {HARD: w[15], EASY: w[16]}.get(grade, 1)
        return s * (1 + math.exp(w[8]) * (11 - d) * math.pow(s, -w[9]) * math.expm1(w[10] * forgotten) * bonus)


class Meanings:
    """The recipe's `facts`."""

    def __init__(self, fitted: dict[str, Any]) -> None:
        self.durations: dict[str, Any] | None = fitted.get("durations")
        self.places: dict[str, dict[str, int]] = {}
        self.effects: dict[tuple[str, int, str, bool], float] = {}
        for after in fitted.get("after", []):
            column, names = after["values"]["column"], after["values"]["names"]
            self.places[column] = {name: place for place, name in enumerate(names[: after["values"]["trained"]])}
            for each in after["responses"] or []:
                self.effects[column, each["item"], names[each["value"]], each["correct"]] = each["effect"]

    def slower(self, item: int | None, facts: Facts) -> float:
        if not self.durations or not facts.duration > 0:
            return 0
        usual = self.durations["mean"] + (0 if item is None else self.durations["items"][item])
        excess: float = (math.log(facts.duration) - usual) / self.durations["deviation"]
        return min(max(excess, -SLOWER_LIMIT), SLOWER_LIMIT)

    def response(self, item: int | None, facts: Facts, correct: bool) -> float:
        if item is None:
            return 0
        return sum(self.effects.get((column, item, value, correct), 0) for column, value in facts.after.items())
