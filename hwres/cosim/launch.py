"""Runs cocotb on a built simulation: `python -m hwres.cosim.launch SIMULATOR TOP MODULE`, in its folder.

cocotb's runner reads the process's environment and may exit, so it gets a process of its own.
"""

import sys

from cocotb_tools.runner import get_runner

if __name__ == "__main__":
    simulator, top, module = sys.argv[1:]
    runner = get_runner(simulator)
    runner.test(module, top, hdl_toplevel_lang="verilog", build_dir=".", seed=0, results_xml="results.xml")
