"""Prints `memory/search/everyday.txt`: the stems of the most frequent words of English.

BERT's vocabulary lists whole words by their frequency in Wikipedia and in books. Nothing else of
that model is used. Needs the `semantic` extra.
"""

import re
import textwrap
from pathlib import Path

from huggingface_hub import hf_hub_download

from elbowroom.memory.search import cues

STEMS = 6000
HEADING = """\
# Made by scripts/dev/everyday_words.py from the vocabulary of google-bert/bert-base-uncased
# (Google, Apache License 2.0). The most frequent come first."""

listed = Path(hf_hub_download("google-bert/bert-base-uncased", "vocab.txt")).read_text("utf-8")
stems = dict.fromkeys(map(cues.stem, re.findall(r"^[a-z]{3,}$", listed, re.MULTILINE)))
print(HEADING, textwrap.fill(" ".join(list(stems)[:STEMS]), 100), sep="\n")
