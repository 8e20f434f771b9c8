"""English words on which a sentence's meaning turns. An edit that touches one deserves a second look."""

import re

from solver.threats.words import folded

NEGATIONS = """no not never none nobody nothing nowhere neither nor cannot without hardly barely scarcely seldom
rarely non dont doesnt didnt isnt arent wasnt werent cant couldnt wont wouldnt shouldnt hasnt havent hadnt aint"""
NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion
trillion dozen hundreds thousands millions billions dozens half quarter once twice first second third fourth fifth
sixth seventh eighth ninth tenth"""
PRONOUNS = """i me my mine myself you your yours yourself yourselves he him his himself she her hers herself it its
itself we us our ours ourselves they them their theirs themselves who whom whose someone somebody anyone anybody
everyone everybody"""
LISTS = {"a negation": NEGATIONS.split(), "a number": NUMBERS.split(), "a pronoun": PRONOUNS.split()}


def delicacies(spelling: str) -> list[str]:
    """Which of "a negation", "a number" and "a pronoun" a word is or holds."""
    word = folded(spelling)
    parts = set(re.findall(r"\w+", word))
    evident = {"a negation": "n't" in word, "a number": any(map(str.isnumeric, word))}
    return [name for name, listed in LISTS.items() if evident.get(name) or parts.intersection(listed)]
