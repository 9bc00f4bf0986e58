"""The list of steps. Queues, workers, metrics and the command grammar all follow from it."""

from typing import Any

from controller.domain.check import REVIEW_CHECK
from controller.git.cache import SourceCache
from controller.reconcile.step import Step
from controller.reviewer.retrieval.retriever import Retriever
from controller.steps.answer.question import Questions
from controller.steps.answer.step import AnswerStep
from controller.steps.autofix.step import AutofixStep
from controller.steps.ci.remedy import Remedy
from controller.steps.ci.step import CiStep
from controller.steps.lessons.step import LessonsStep
from controller.steps.review.for_answers import ForAnswers
from controller.steps.review.step import ReviewStep
from controller.steps.validate.step import ValidateStep


def steps(
    sources: SourceCache, retriever: Retriever, review_check: str = REVIEW_CHECK
) -> list[Step[Any]]:
    autofix, lessons = AutofixStep(), LessonsStep()
    review = ReviewStep(sources, retriever, review_check, lessons)
    return [
        ValidateStep(autofix),
        autofix,
        review,
        lessons,
        AnswerStep(Questions(ForAnswers(review), sources, retriever)),
        CiStep(Remedy(ForAnswers(review), sources, retriever)),
    ]
