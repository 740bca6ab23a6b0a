"""Time tsrust beside its peers, and print a Markdown table for each row."""

import argparse
import json
import re
import sys
from pathlib import Path
from statistics import geometric_mean

import cpuinfo
import data_rows
import distance_rows
import elastic_rows
import feature_rows
import forest_rows
import gak_rows
import inputs
import interface_rows
import pattern_rows
import rocket_rows
import table_rows
import window_rows
from harness import Note, Workers

import tsrust
from tables import print_header, print_row, spell_seconds

FAMILIES = [
    rocket_rows,
    distance_rows,
    elastic_rows,
    pattern_rows,
    gak_rows,
    feature_rows,
    forest_rows,
    data_rows,
    table_rows,
    window_rows,
    interface_rows,
]


def parse_arguments():
    parser = argparse.ArgumentParser(prog="benches/compare", description=__doc__)
    parser.add_argument("--sweep", action="store_true", help="time the untuned shapes instead")
    parser.add_argument("--rows", default="", help="only rows whose name matches this pattern")
    parser.add_argument("--data", type=Path, help="a folder of archive sets, not to download them")
    parser.add_argument("--one-thread", action="store_true", help="do not time two threads")
    parser.add_argument("--avx2", action="store_true", help="also time tsrust held to AVX2")
    parser.add_argument("--before", help="also time the tsrust that is installed in this folder")
    parser.add_argument("--json", type=Path, help="also write every time to this file")
    return parser.parse_args()


def gain_from_two_threads(workers, job, arguments):
    """Take turns, because a shared machine seldom has both of its cores quiet for long."""
    turns = [
        [workers.time(job, "tsrust", arguments | {"n_jobs": n})[0] for n in (1, 2)]
        for _ in range(2)
    ]
    one, two = map(min, zip(*turns, strict=True))
    return one / two


def measure(workers, variants, row, arguments):
    """Time one input in every library, on one thread; then tsrust's variants, and on two."""
    ours = workers.time(row.job, "tsrust", arguments)
    if isinstance(ours, str):
        sys.exit(f"tsrust failed on {row.name}: {ours}")
    record = {"tsrust": ours[0], "variants": {}, "peers": {}, "remarks": {}, "wrong": False}
    for name, own_workers in variants.items():
        if isinstance(timed := own_workers.time(row.job, "tsrust", arguments), tuple):
            record["variants"][name] = timed[0]
    if row.threaded:
        record["two_threads"] = gain_from_two_threads(workers, row.job, arguments)
    for library in row.job.libraries():
        theirs = None if library == "tsrust" else workers.time(row.job, library, arguments)
        if isinstance(theirs, str):
            record["remarks"][library] = f"failed, {theirs}"
        elif theirs:
            record["peers"][library] = theirs[0]
            if remark := row.job.remark(library, ours[1], theirs[1]):
                record["remarks"][library] = remark
                record["wrong"] |= not isinstance(remark, Note)
    record["ratio"] = min(record["peers"].values(), default=float("nan")) / ours[0]
    return record


def print_record(label, record):
    peers = sorted(record["peers"].items(), key=lambda peer: peer[1])
    print_row(
        label,
        spell_seconds(record["tsrust"])
        + "".join(f", {name} {spell_seconds(time)}" for name, time in record["variants"].items()),
        f"{record['ratio']:.1f}x",
        f"{record['two_threads']:.2f}x" if "two_threads" in record else "",
        ", ".join(f"{library} {spell_seconds(seconds)}" for library, seconds in peers),
        "; ".join(f"{library}: {remark}" for library, remark in record["remarks"].items()),
    )


def run_row(workers, variants, row):
    print(f"\n### {row.name}\n")
    print_header("Input", "tsrust", "Ratio", "Two threads", "Peers", "Remarks")
    records = []
    for label, make in row.inputs.items():
        arguments = make()
        records.append(
            {"row": row.name, "input": label} | measure(workers, variants, row, arguments)
        )
        print_record(label, records[-1])
    if records:
        mean = geometric_mean(record["ratio"] for record in records)
        print(f"\nGeometric mean {mean:.1f}x; the target is {row.target}x.")
    return records


def main():
    options = parse_arguments()
    inputs.configure(options.data)
    print(f"cpu: {cpuinfo.get_cpu_info()['brand_raw']}")
    tsrust.show_config()
    rows = [row for family in FAMILIES for row in (family.SWEEP if options.sweep else family.ROWS)]
    workers, variants = Workers(), {}
    if options.avx2:
        variants["AVX2"] = Workers(TSRUST_SIMD="avx2")
    if options.before:
        variants["before"] = Workers(PYTHONPATH=options.before)
    records = []
    for row in rows:
        row.threaded &= not options.one_thread
        if re.search(options.rows, row.name):
            records += run_row(workers, variants, row)
            if options.json:
                options.json.write_text(json.dumps(records, indent=1))
    for each in [workers, *variants.values()]:
        each.close()
    print("\n### The lowest ratios\n")
    for record in sorted(records, key=lambda record: record["ratio"])[:10]:
        print(f"- {record['ratio']:.1f}x: {record['row']}, {record['input']}")
    if wrong := [record for record in records if record["wrong"]]:
        lines = [f"{record['row']}, {record['input']}: {record['remarks']}" for record in wrong]
        sys.exit("\n".join(["These answers are wrong:", *lines]))


main()
