"""Participant ids, and the codes that go with them."""

import random
import re

# No letter or digit that is easily taken for another.
_CODE_CHARACTERS = "ACDEFHJKMNPRTUVWXY3479"


def is_valid(name: str) -> bool:
    """An address or an unfilled placeholder is no id."""
    return bool(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name))


def is_from_prolific(name: str | None) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{24}", name or ""))


def needs_resume_code(name: str | None) -> bool:
    """Whether an id may be guessed. Long hexadecimal ids are taken to be random."""
    return not re.fullmatch(r"(?i)(?=.*[a-f])[0-9a-f-]{16,}", name or "")


def new_code(seed: str | None = None) -> str:
    rng = random.Random(seed) if seed else random.SystemRandom()
    return "".join(rng.choices(_CODE_CHARACTERS, k=8))
