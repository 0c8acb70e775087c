#!/usr/bin/env python3
"""Draws the ratios in the JSON that `./dev bench --json` wrote: a line for each table and compiler, a dot a row."""

import argparse
import json
import subprocess
from pathlib import Path

from table import TIE

LOWEST, HIGHEST = 0.25, 128

SCRIPT = """
set terminal svg size 900,{height} font "sans-serif,13" background "white" noenhanced
set logscale x 2
set xrange [{lowest} / 1.1:{highest} * 1.1]
set yrange [{lines} - 0.4:-0.6]
set xtics ("1/4 or less" 0.25, "1/2" 0.5, "1" 1, "2" 2, "4" 4, "8" 8, \\
           "16" 16, "32" 32, "64" 64, "128 or more" 128) nomirror
set ytics scale 0 nomirror
set border 1
set rmargin 7
set grid xtics linecolor "#dddddd"
set key above horizontal
set xlabel "Times as fast as the best peer, with {threads} threads on {cores} cores"
set arrow from 1, graph 0 to 1, graph 1 nohead linecolor "#444444"
plot $rows using ($1 >= {tie} ? $1 : NaN):2 with points pointtype 7 pointsize 0.5 linecolor "#3b7dd8" title "a row", \\
     $rows using ($1 < {tie} ? $1 : NaN):2 with points pointtype 9 pointsize 0.7 linecolor "#d1495b" title "behind", \\
     $means using 1:2:(0):(0.7) with vectors nohead linewidth 3 linecolor "black" title "geometric mean"
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("svg", type=Path)
    options = parser.parse_args()
    run = json.loads(options.figures.read_text())
    rows: list[str] = []
    means: list[str] = []
    labels: list[str] = []
    for table in run["tables"]:
        for compiler, result in table.get("compilers", {}).items():
            line = len(labels)
            labels.append(f'"{table["table"]}, {compiler}" {line}')
            ratios = [row["ratio"] for row in result["rows"] if row["threads"] == run["threads"] and row["ratio"]]
            for index, ratio in enumerate(ratios):
                rows.append(f"{min(max(ratio, LOWEST), HIGHEST)} {line + 0.1 * (index % 5 - 2):.1f}")
            means.append(f"{result['geometric_mean'] or 'NaN'} {line - 0.35}")
    if not rows:
        parser.error(f"{options.figures} has no ratios")
    data = "\n".join(["$rows << END", *rows, "END", "$means << END", *means, "END", f"set ytics ({', '.join(labels)})"])
    sizes = {"lines": len(labels), "height": 110 + 30 * len(labels), "lowest": LOWEST, "highest": HIGHEST, "tie": TIE}
    drawn = subprocess.run(
        ["gnuplot"], input=data + SCRIPT.format_map(run | sizes), text=True, stdout=subprocess.PIPE, check=True
    )
    options.svg.write_text(drawn.stdout)


if __name__ == "__main__":
    main()
