"""Measures bkma's operators beside their peers, and prints the figures as JSON."""

import argparse
import json
import sys

import torch

from .rows import measure


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m benchmarks.peers", description=__doc__)
    parser.add_argument("device", choices=["cuda", "cpu"])
    parser.add_argument("--filter", default="", help="only the rows whose work contains this")
    parser.add_argument("--onednn", default="libdnnl.so.3", help="oneDNN 3, built with OpenMP")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    if arguments.device == "cuda":
        from . import gpu

        name, rows = torch.cuda.get_device_name(), gpu.rows()
    else:
        from . import cpu

        name = f"CPU ({torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()})"
        rows = cpu.rows(arguments.onednn)
    results = []
    for row in rows:
        if arguments.filter in row.work:
            results.append(found := measure(row))
            shares = {"bkma": found["bkma"], **found["peers"]}
            figures = ", ".join(f"{who} {share:.3f}" for who, share in shares.items())
            print(row.work, found["dtype"], found["shape"], found["axis"], figures, file=sys.stderr)
    print(json.dumps({"device_name": name, "rows": results}))


if __name__ == "__main__":
    main()
