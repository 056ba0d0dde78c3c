"""Repairs many replies on a local Dask cluster of two workers.

pip install "dask[distributed]"
python examples/dask_batch.py [REPLIES.jsonl]
"""

import json
import sys
from collections import Counter
from pathlib import Path

from distributed import Client, LocalCluster

import rulemend

BATCH = 250


def read_replies(arguments: list[str]) -> list[str]:
    if arguments:
        with open(arguments[0], encoding="utf-8") as lines:
            return [json.loads(line)["text"] for line in lines if line.strip()]
    sample = Path(__file__).with_name("reply.md").read_text(encoding="utf-8")
    return [sample, sample[:200]] * 1000


def repair(replies: list[str], pack: rulemend.Pack) -> list[rulemend.Report]:
    return pack.normalize_many(replies)


def main() -> None:
    replies = read_replies(sys.argv[1:])
    batches = [replies[start : start + BATCH] for start in range(0, len(replies), BATCH)]
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        # The pack travels with its files' contents, so the workers need no copy of them.
        pack = client.scatter(rulemend.Pack.load("strategy"), broadcast=True)
        done = client.gather([client.submit(repair, batch, pack, pure=False) for batch in batches])
    for status, count in sorted(Counter(report.status for batch in done for report in batch).items()):
        print(status, count)


if __name__ == "__main__":
    main()
