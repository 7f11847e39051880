"""Calibrate `sim2real fidelity` on the Terminal cases: a second sandbox, planted faults and constant emulators.

python benchmarks/fidelity_calibration.py [CASE...]
"""

import argparse
import sys
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "support"))

from planted_emulators import CONSTANT, PLANTED

from sim2real.cli.output import print_lines, print_notice
from sim2real.experiments.fidelity.batch import measure
from sim2real.experiments.fidelity.emulators import EmulatorUnderTest
from sim2real.experiments.fidelity.scripts import iter_reference_scripts
from sim2real.experiments.fidelity.summary import summarize_trials
from sim2real.readers.cases import load_cases
from sim2real.report.fidelity import format_fidelity_errors, render_fidelity
from sim2real.sandboxes import open_backend


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["terminal"])
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with open_backend() as backend, ExitStack() as stack:
        emulators = [EmulatorUnderTest("sandbox")]
        for name, planted in PLANTED.items():
            emulators.append(EmulatorUnderTest(name, name, plugin=stack.enter_context(closing(planted(backend)))))
        emulators += [EmulatorUnderTest(name, name, plugin=plugin) for name, plugin in CONSTANT.items()]
        scripts = list(iter_reference_scripts(load_cases(options.cases)))
        fidelity = summarize_trials(measure(scripts, emulators, backend, jobs=2, out=options.out), examples=2)
    print_lines(render_fidelity(fidelity))
    for line in format_fidelity_errors(fidelity):
        print_notice(line)


if __name__ == "__main__":
    main()
