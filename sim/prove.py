"""Prove the handshakes of an exported core by induction: python sim/prove.py DIR [NAME]

The claims are in core_properties.vh and stream_properties.vh. They are proved of the Verilog as it lies in
DIR, for all time, with resets in any clock. This needs Yosys, from the `synth` extra.
"""

import sys
import tempfile
from pathlib import Path

from hwres.errors import CheckError, InputError
from hwres.export.manifest import read_manifest
from hwres.synth.tools import yosys

HERE = Path(__file__).parent


def with_properties(verilog, manifest):
    widths = {port["name"]: port["width"] for port in manifest["ports"]}
    streams = [name.removesuffix("_tdata") for name in widths if name.startswith("m_") and "tdata" in name]
    if not streams:
        raise InputError("a bare core has no handshakes")
    macros = {
        "LATENCY": manifest["latency"],
        "CYCLES_PER_BEAT": manifest["cycles_per_beat"],
        "SLOTS": manifest["queue_depth"],
        "SLOT_BITS": manifest["queue_depth"].bit_length() - 1,
        "A_SINK_STALLS": " || ".join(f"!{stream}_tready" for stream in streams),
    }
    text = "".join(f"`define {name} {value}\n" for name, value in macros.items())
    text += (HERE / "core_properties.vh").read_text()
    for stream in streams:
        claims = (HERE / "stream_properties.vh").read_text()
        text += claims.replace("`OUT_BITS", str(widths[f"{stream}_tdata"])).replace("`OUT", stream)
    return verilog.replace("\nendmodule", f"\n{text}endmodule")


def prove(folder, name=None):
    """Raises CheckError unless every claim is proved."""
    manifest = read_manifest(folder, name)
    # An induction must look back far enough for the datapath's own flags to have followed the beats.
    reach = manifest["latency"] + 2 * manifest["cycles_per_beat"] + 10
    script = [
        "read_verilog -formal -sv core.v; proc; delete -port o:*; opt_clean; memory_collect",
        # The counters and all that memories hold but TLAST are left free, and with them the arithmetic.
        "cutpoint r:WR_PORTS>0 c:*_queue_part0 %d w:samples w:saturations w:switched_at",
        "memory_map; opt -fast; wreduce; opt -fast -fine; async2sync; chformal -lower",
        f"sat -verify -tempinduct -prove-asserts -set-assumes -set-init-zero -maxsteps {reach}",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        verilog = Path(folder, manifest["files"][0]).read_text()
        Path(scratch, "core.v").write_text(with_properties(verilog, manifest))
        yosys(script, Path(scratch))


if __name__ == "__main__":
    try:
        prove(*sys.argv[1:])
    except (CheckError, InputError) as error:
        sys.exit(f"not proved: {error}")
    print("The stream and register handshakes are proved.")
