"""The features `surprise`. A surprise is an outcome less what an average student would be expected to score.

recipe.json has a formula for each measure, and for each summary of earlier answers that the measures read.
This module gives the formulas their numbers, and knows none of them itself.
"""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Any

from facts import Days, Meanings, Memory, grade_of
from history import Answer, Facts, Question, Row, Student, Tally

LIMIT = 6  # keeps one wild value from deciding a prediction

Numbers = dict[str, float]
Formula = Callable[[Numbers], float]

OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
FUNCTIONS: dict[str, Callable[..., float]] = {
    "log1p": math.log1p,
    "min": min,
    "max": max,
    "where": lambda condition, x, y: x if condition else y,
}


def translate(part: ast.expr) -> Formula:
    """Only arithmetic is translated, so a recipe cannot run code."""
    function: Callable[..., float]
    match part:
        case ast.Name(name):
            return operator.itemgetter(name)
        case ast.Constant(int() | float() as number):
            return lambda _: number
        case ast.BinOp(left, symbol, right) if type(symbol) in OPERATORS:
            function, operands = OPERATORS[type(symbol)], [translate(left), translate(right)]
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            function, operands = FUNCTIONS[name], [translate(argument) for argument in arguments]
        case _:
            raise ValueError(f"recipe.json has a formula with {ast.unparse(part)}, which is not known")
    return lambda numbers: function(*[operand(numbers) for operand in operands])


@cache
def formula(text: str) -> Formula:
    return translate(ast.parse(text, mode="eval").body)


def spread(value: float, knots: int) -> Row:
    """A measure with knots is shared between the two that are nearest to its value."""
    if not knots:
        return [(0, min(max(value, -LIMIT), LIMIT))]
    knot, share = divmod(min(max(value, 0), knots - 1), 1)
    return [(int(knot), 1 - share), (int(knot) + 1, share)]


# These numbers are 0 in a model without cards.
NO_CARD: Numbers = dict.fromkeys(["recall", "recall_logit", "days", "stability", "difficulty", "is_review"], 0)


@dataclass
class Surprises:
    recipe: dict[str, Any]
    users: dict[str, int]
    items: dict[str, int]
    skills: dict[str, int]

    def __post_init__(self) -> None:
        self.session: float = self.recipe["session"]
        self.meanings = Meanings(self.recipe.get("facts", {}))
        self.days = Days(self.recipe.get("days", {}))
        self.memory = Memory(self.recipe["memory"], self.days) if "memory" in self.recipe else None

    def of_skills(self, fitted: dict[str, Any], question: Question) -> float:
        effects = [fitted["skills"][self.skills[s]] for s in question.skills if fitted["skills"] and s in self.skills]
        return float(fitted["intercept"] + sum(effects) / max(len(question.skills), 1))

    def question_numbers(self, student: Student, question: Question, now: float) -> Numbers:
        """Return the logit for an average student with its parts, and the item's state as a card."""
        easiness, content = self.recipe["easiness"], self.recipe.get("content")
        skill_forecast = self.of_skills(easiness, question)
        item_effect, item_answers = 0.0, 0
        if question.item in self.items:
            # Where there are several tables, a training student meets the one that was fitted without their fold.
            folds, item = len(easiness["items"]) - 1, self.items[question.item]
            table = self.users[student.user] % folds if folds and student.user in self.users else folds
            item_effect, item_answers = easiness["items"][table][item], easiness["answers"][table][item]
        elif content and question.item in content["scores"]:
            item_effect = self.of_skills(content, question) + content["scores"][question.item] - skill_forecast
        card = self.memory.numbers(student.items[question.item].card, now) if self.memory else NO_CARD
        return card | {
            "forecast": skill_forecast + item_effect,
            "intercept": easiness["intercept"],
            "skill_forecast": skill_forecast,
            "item_effect": item_effect,
            "item_answers": item_answers,
            "skills": len(question.skills),
        }

    def answer_numbers(self, student: Student, answer: Answer, facts: Facts, seconds: float) -> Numbers:
        question, correct = answer
        numbers = self.question_numbers(student, question, student.last_time)
        p = 1 / (1 + math.exp(-numbers["forecast"]))
        item = self.items.get(question.item)
        return numbers | {
            "correct": correct,
            "p": p,
            "log_seconds_taken": math.log1p(seconds),
            "slower": self.meanings.slower(item, facts),
            "response": self.meanings.response(item, facts, correct),
            "grade": grade_of(facts, correct) if self.memory else 0,
        }

    def summaries(self, tally: Tally) -> Numbers:
        return tally.trace.summaries or {summary["name"]: 0 for summary in self.recipe["summaries"]}

    def tally_numbers(self, student: Student, tally: Tally, now: float) -> Numbers:
        return self.summaries(tally) | {
            "wins": tally.wins,
            "attempts": tally.attempts,
            "answers_since": student.total.attempts - tally.trace.answers,
            "log_seconds_since": math.log1p(max(now - tally.trace.time, 0)),
            "days_since": self.days.between(tally.trace.time, now),
        }

    def observe(self, student: Student, answers: Sequence[Answer], facts: Sequence[Facts], seconds: float) -> None:
        """Update the summaries with answers that are already counted, given that many seconds after the last."""
        for answer, known in zip(answers, facts, strict=True):
            numbers, tallies = self.answer_numbers(student, answer, known, seconds), student.tallies(answer[0])
            if self.memory and known.note:
                student.items[answer[0].item].note, note = known.note, student.notes.open(known.note)
                note.wins, note.attempts, tallies = note.wins + answer[1], note.attempts + 1, [*tallies, note]
            for tally in tallies:
                trace = tally.trace
                since = {"is_first": trace.answers == 0, "days_since": self.days.between(trace.time, student.last_time)}
                before = numbers | self.summaries(tally) | since
                trace.summaries = {each["name"]: formula(each["formula"])(before) for each in self.recipe["summaries"]}
                trace.answers, trace.time = student.total.attempts, student.last_time

    def review(self, student: Student, answers: Sequence[Answer], facts: Sequence[Facts]) -> None:
        """Update the cards, once nothing more needs them as they were."""
        if self.memory:
            for (question, correct), known in zip(answers, facts, strict=True):
                item = student.items[question.item]
                item.card = self.memory.review(item.card, grade_of(known, correct), student.last_time)

    def cases(self, scope: str, student: Student, question: Question, numbers: Numbers) -> tuple[list[Numbers], float]:
        """Return the numbers of each tally that a scope's measures are taken of, and the measures' weight."""
        match scope:
            case "question" | "answer":
                return [numbers], 1
            case "overall":
                tallies = [student.total]
            case "item":
                tallies = [] if self.recipe["skill_source"] == "items" else [student.items[question.item]]
            case "note":
                tallies = [student.notes[student.items[question.item].note]]
            case "mean_over_skills" | "least_over_skills":
                tallies = [student.skills[skill] for skill in question.skills]
            case _:
                raise ValueError(f"recipe.json has measures of the unknown scope {scope}")
        taken = [tally for tally in tallies if tally.attempts or scope == "least_over_skills"]
        now = student.now(question, self.session)
        cases = [numbers | self.tally_numbers(student, tally, now) for tally in taken]
        return cases, len(taken) / max(len(tallies), 1)

    def can_take(self, measure: dict[str, Any], student: Student) -> bool:
        easiness = self.recipe["easiness"]
        if measure.get("recent") and easiness["stale"]:
            return False
        return not measure.get("timed") or (easiness["timed"] and student.timed)

    def row(self, field: dict[str, Any], student: Student, question: Question, numbers: Numbers) -> Row:
        """Return the entries of a field of measures, given the numbers of its question or answer."""
        row: Row = []
        first = 0
        for measure_set in field["measure_sets"]:
            cases, weight = self.cases(measure_set["scope"], student, question, numbers)
            for measure in measure_set["measures"]:
                knots = measure.get("knots", 0)
                if cases and self.can_take(measure, student):
                    values = [formula(measure["formula"])(case) for case in cases]
                    value = min(values) if measure_set["scope"] == "least_over_skills" else fmean(values)
                    row += [(first + place, weight * share) for place, share in spread(value, knots) if share]
                first += max(knots, 1)
        return row
