"""What each figure of `evaluate` means, in a sentence."""

import re

_MEANINGS = {
    r"R@(\d+) per image.*": "The share of an image's true relations that are among its {} "
    "best-scored triplets, averaged over the images.",
    r"R@(\d+) pooled.*": "The share of all true relations that are among the {} best-scored "
    "triplets of their image.",
    r"mR@(\d+) over predicates present.*": "The mean of each predicate's recall among the {} best "
    "triplets, so that a rare predicate counts as much as a common one.",
    r"mR@(\d+) over predicates listed.*": "The same mean among the {} best triplets, in which a "
    "listed predicate that no true relation has counts as 0.",
    r"unknown recall@(\d+)": "The share of true unknown objects that the {} most confident unknown "
    "nodes of their image find.",
    "unknown recall": "The share of true unknown objects that any unknown node finds.",
    "unknown precision": "The share of unknown nodes that find a true unknown object. It is a "
    "lower bound where the annotations leave objects out.",
    "unknowns given a known class": "The share of true unknown objects that were given a known "
    "class with a confidence of 70% or more. Less is better.",
    "HOTA": "The geometric mean of DetA and AssA: how well objects are both found and followed.",
    "DetA": "How well the tracked objects are found, whatever their ids.",
    "AssA": "How well each object keeps one id.",
    "IDF1": "The F1 score of boxes, if each true track may have only one id.",
}
_GROUPS = {
    "known": "the classes that the model knows",
    "fixture": "the fixtures, such as doors and handles",
    "overall": "all annotated classes, where one that the model cannot name counts as 0",
    "unknown": "all objects of no known class, taken as one class",
}


def meaning_of(figure: str) -> str:
    if match := re.fullmatch(r"(\w+) (mask )?AP(50)?", figure):
        group, is_mask, is_loose = match.groups()
        overlap = "of 0.5" if is_loose else "from 0.5 to 0.95"
        return (
            f"Average precision over {_GROUPS[group]}. "
            f"{'Masks' if is_mask else 'Boxes'} match at an IoU {overlap}."
        )
    matches = ((re.fullmatch(pattern, figure), text) for pattern, text in _MEANINGS.items())
    return next((text.format(*match.groups()) for match, text in matches if match), "")
