"""Prints splitwood's speed as ratios to its peers: `python -m benchmarks.speed [GROUP ...]`."""

import argparse

from benchmarks.speed import cases, processes

GROUPS = {
    group.__name__: group
    for group in (
        cases.two_classes,
        cases.fastest_peer,
        cases.squared_error,
        cases.other_inputs,
        cases.real_tables,
        cases.rpart,
        cases.histograms,
        cases.predict,
        cases.features,
        cases.encoders,
        cases.large_trees,
        processes.start_up,
        processes.large_file,
        processes.memory,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default"
    )
    names = parser.parse_args().groups or GROUPS
    if unknown := set(names) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    print("| work | against | theirs | ours | ratio | target |\n| --- | --- | --: | --: | --: | --- |")
    for name in names:
        try:
            for work, against, theirs, ours, target in GROUPS[name]():
                verdict = f"{target:.2g}" + (", **missed**" if theirs / ours < target else "")
                print(
                    f"| {work} | {against} | {theirs:.3g} | {ours:.3g} | {theirs / ours:.3g} | {verdict} |",
                    flush=True,
                )
        except ImportError as error:
            print(f"| {name} | skipped: {error} | | | | |")


if __name__ == "__main__":
    main()
