"""python -m benchmarks [NAME ...]: print the table. Run it on an idle machine."""

import sys
from importlib import import_module

NAMES = (
    "replay inputs dense cliffs combinations adaptive auto spaces scaling streaming startup "
    "reading sweeping animation plotting playground"
)

if __name__ == "__main__":
    print("| Work | Against | Ratio | Goal | Measured |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or NAMES.split():
        for row in import_module(f"benchmarks.{name}").measure():
            print(row, flush=True)
