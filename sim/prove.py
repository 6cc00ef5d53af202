"""Prove the handshakes of an exported core by induction: python sim/prove.py DIR [NAME]

The claims in claims/ are proved of the Verilog as it lies in DIR, for all time, with resets in any clock.
This needs Yosys, from the `synth` extra.
"""

import sys
import tempfile
from pathlib import Path

from hwres.errors import CheckError, InputError
from hwres.export.manifest import read_manifest
from hwres.synth.tools import yosys

CLAIMS = Path(__file__).with_name("claims")


def claims(manifest):
    """Each proof's name, and the text that it adds to the module."""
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
        "ALL_HAVE_ROOM": " && ".join(f"{stream}_queue_room" for stream in streams),
    }
    common = "".join(f"`define {name} {value}\n" for name, value in macros.items())
    common += (CLAIMS / "common.vh").read_text()
    for stream in streams:
        text = f"`define PROVING_{stream}\n" + (CLAIMS / "stream.vh").read_text()
        yield (
            stream,
            common + text.replace("`OUT_BITS", str(widths[f"{stream}_tdata"])).replace("`OUT", stream),
        )
    for name in ("registers", "datapath"):
        yield name, common + (CLAIMS / f"{name}.vh").read_text()


def prove(folder, name=None):
    """Raises CheckError unless every claim is proved."""
    manifest = read_manifest(folder, name)
    verilog = Path(folder, manifest["files"][0]).read_text()
    # An induction must look back far enough for the datapath's own flags to have followed the beats.
    reach = 2 * (manifest["latency"] + manifest["cycles_per_beat"]) + 10
    for part, text in claims(manifest):
        # What is left free takes the arithmetic out of the proof: the counters, and all in memory but TLAST.
        free = "r:WR_PORTS>0 c:*_queue_part0 %d w:samples w:saturations w:switched_at"
        script = [
            "read_verilog -formal -sv core.v; proc; delete -port o:*; memory_collect",
            f"cutpoint {free}" + " w:done w:ready" * (part != "datapath"),
            "opt_clean; memory_map; opt -fast; wreduce; opt -fast -fine; async2sync; chformal -lower",
            f"sat -verify -tempinduct -prove-asserts -set-assumes -set-init-zero -maxsteps {reach}",
        ]
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "core.v").write_text(verilog.replace("\nendmodule", f"\n{text}endmodule"))
            try:
                yosys(script, Path(scratch))
            except CheckError as error:
                raise CheckError(f"the claims on {part} are not proved: {error}") from None


if __name__ == "__main__":
    try:
        prove(*sys.argv[1:])
    except (CheckError, InputError) as error:
        sys.exit(str(error))
    print("The stream and register handshakes are proved.")
