"""Generated STRING files of any size, in the form of the real ones: `python -m benchmarks.string_files FOLDER`."""

import gzip
import random
import sys
from pathlib import Path

HUMAN_PROTEINS, HUMAN_LINKS = 19_699, 13_715_404
"""The size of STRING 12.0's human files."""

_LINK_HEADER = (
    "protein1 protein2 neighborhood fusion cooccurence coexpression experimental database textmining combined_score\n"
)
_DISTINCT_SCORES = 100_003


def write_string_files(folder: Path, proteins: int = HUMAN_PROTEINS, links: int = HUMAN_LINKS) -> list[Path]:
    """An info and a links file of at least `links` rows. Each pair is in both directions, with the same scores."""
    chance = random.Random(1)
    ids = [f"9606.ENSP{number:011}" for number in range(proteins)]
    steps = chance.sample(range(1, proteins // 2), -(-links // (2 * proteins)))
    steps += [-step for step in steps]
    scores = [_scores(chance) for _ in range(_DISTINCT_SCORES)]
    paths = [folder / f"9606.protein.{kind}.v12.0.txt.gz" for kind in ("info", "links.detailed")]
    with gzip.open(paths[0], "wt", 1, "utf-8") as info:
        info.write("#string_protein_id\tpreferred_name\tprotein_size\tannotation\n")
        info.writelines(f"{each}\tP{number}\t400\t{'A generated protein. ' * 15}\n" for number, each in enumerate(ids))
    with gzip.open(paths[1], "wt", 1, "utf-8") as detailed:
        detailed.write(_LINK_HEADER)
        for number, each in enumerate(ids):
            partners = ((number + step) % proteins for step in steps)
            rows = (
                f"{each} {ids[other]} {scores[(number + 1) * (other + 1) % _DISTINCT_SCORES]}\n" for other in partners
            )
            detailed.write("".join(rows))
    return paths


def _scores(chance: random.Random) -> str:
    """Seven channels and the combined score. As in STRING, most links are weak and most channels empty."""
    combined = min(999, 150 + int(chance.expovariate(1 / 125)))
    shares = (0.05, 0.01, 0.02, 0.6, 0.45, 0.04, 0.85)
    channels = (chance.randint(42, combined) if chance.random() < share else 0 for share in shares)
    return " ".join(map(str, (*channels, combined)))


if __name__ == "__main__":
    print(*write_string_files(Path(sys.argv[1])), sep="\n")
