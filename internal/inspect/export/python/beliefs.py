"""The filter of a small log: normal beliefs about a student's offsets from an average student's logit."""

import math
from dataclasses import dataclass
from typing import Any

from history import Belief, Question, Student, Tally

ANSWER_INFORMATION = 0.15  # what a typical answer adds to the precision of an item's effect
HOUR = 3600
LONGEST_BREAK = 14 * 24 * HOUR


def damping(variance: float) -> float:
    return 1 / math.sqrt(1 + math.pi / 8 * variance)


def softplus(x: float) -> float:
    return math.log1p(math.exp(x))


@dataclass
class Outlook:
    """The filter's view of one question. Its numbers are those of Surprises.question_numbers."""

    recipe: dict[str, Any]
    student: Student
    question: Question
    numbers: dict[str, float]
    now: float

    def practice(self, tallies: list[Tally]) -> list[float]:
        """Return the share of the tallies that have answers, their mean log count, and their mean log hours since."""
        met, count = [tally for tally in tallies if tally.trace.answers], max(len(tallies), 1)
        timed = self.recipe["easiness"]["timed"] and self.student.timed
        breaks = [min(max(self.now - tally.trace.time, 0), LONGEST_BREAK) for tally in met if timed]
        hours = [math.log1p(seconds / HOUR) for seconds in breaks]
        return [len(met) / count, sum(math.log1p(tally.attempts) for tally in met) / count, sum(hours) / count]

    def practices(self) -> list[list[float]]:
        skills = [self.student.skills[skill] for skill in self.question.skills]
        return [self.practice(skills), self.practice([self.student.items[self.question.item]])]

    def beliefs(self) -> list[tuple[str, Belief, float]]:
        """Return each belief that bears on the question, with the name of its offset and its factor in the logit."""
        student, skills = self.student, self.question.skills
        return [
            ("overall", student.total.belief, 1),
            ("recent", student.recent, 1),
            ("item", student.items[self.question.item].belief, 1),
            *(("skill", student.skills[skill].belief, 1 / math.sqrt(len(skills))) for skill in skills),
        ]

    def means(self) -> dict[str, float]:
        means = dict.fromkeys(["overall", "recent", "skill", "item"], 0.0)
        for offset, belief, factor in self.beliefs():
            means[offset] += factor * belief.mean
        return means

    def expect(self) -> tuple[float, float]:
        """Return the logit of success, and the variance of the true logit."""
        fitted, means = self.recipe["filter"], self.means()
        mean = self.numbers["forecast"] + fitted["start"] + sum(means.values())
        for weights, terms in zip(fitted["practice"], self.practices(), strict=True):
            mean += sum(weight * term for weight, term in zip(weights, terms, strict=True))
        variance = sum(fitted[offset]["variance"] for offset in means)
        variance -= sum(factor**2 * belief.explained for _, belief, factor in self.beliefs())
        spread = fitted["item_spread"]
        variance += spread / (1 + spread * ANSWER_INFORMATION * self.numbers["item_answers"])
        return mean * damping(variance), variance

    def learn(self, correct: bool) -> None:
        """Move the beliefs by the question's answer, which has set the clock and is not yet counted."""
        self.student.tallies(self.question)  # opens them
        logit, variance = self.expect()
        p, scale = 1 / (1 + math.exp(-logit)), damping(variance)
        for name, belief, factor in self.beliefs():
            offset = self.recipe["filter"][name]
            reach = (offset["variance"] - belief.explained) * factor * scale
            belief.mean = offset["kept"] * (belief.mean + reach * (correct - p))
            belief.explained = offset["kept"] ** 2 * (belief.explained + reach**2 * p * (1 - p))

    def features(self, limit: float) -> list[float]:
        """Return the values of the field `filter`, in the order of its names."""
        (logit, variance), means, (on_skills, on_item) = self.expect(), self.means(), self.practices()
        logit = min(max(logit, -limit), limit)
        values = [logit, math.sqrt(variance) * damping(variance), softplus(logit - 2), softplus(-logit - 1)]
        values += [means["overall"], means["recent"], 3 * math.tanh(2 * means["skill"]), means["item"]]
        values += [sum(means.values()) * (self.numbers["forecast"] - self.numbers["intercept"])]
        values += [5 * on_skills[0], 5 * on_item[0]]
        return [min(max(value, -limit), limit) for value in values]
