"""How often `why` is right. Takes the first seed and how many histories; `-v` lists the misses."""

import sys
from collections import Counter
from pathlib import Path

from measure import report, scratch
from support.histories import History

FIRST_SEED, HISTORIES = 70_000, 200


def measure(folder: Path, first: int = FIRST_SEED, histories: int = HISTORIES) -> None:
    counts: Counter[tuple[str, str, str]] = Counter()
    for seed in range(first, first + histories):
        history = History(folder / str(seed), seed)
        score = history.play()
        counts += score.counts
        if score.misses and "-v" in sys.argv:
            print(f"seed {seed}: {'; '.join(history.log)}", *score.misses, sep="\n  ", flush=True)

    def total(*words: str) -> int:
        return sum(count for kind, count in counts.items() if set(words) <= set(kind))

    agents, right = total("agent"), total("agent", "right")
    report("agents' lines, right", f"{right:,} of {agents:,}, {right / agents:.2%}")
    report("right and certain", f"{total('agent', 'right', 'certain'):,}")
    report("a wrong turn, as certain", f"{total('wrong', 'certain')}")
    report("a wrong turn, as probable", f"{total('agent', 'wrong', 'probable')}")
    report("people's lines given to a turn", f"{total('person', 'wrong')} of {total('person'):,}")


if __name__ == "__main__":
    with scratch() as place:
        measure(place, *(int(word) for word in sys.argv[1:] if word.isdigit()))
