"""The cocotb tests that run inside the simulator. They carry out orders; the caller judges the record.

They know no model and no register map, which would cost every simulation the import of NumPy and SciPy.
"""

from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, FallingEdge, First, RisingEdge, Timer, ValueChange

from hwres.cosim import script
from hwres.cosim.bus import CLOCK_NS, Bus, RefusedError
from hwres.cosim.script import Account, Order

FAULTS = {
    "unknown": "a handshake or a valid beat had an unknown value",
    "unsteady": "a beat changed while it was stalled",
    "surplus": "more beats came out than went in",
}

_orders: list[Order] = script.load(Path("orders.pickle"))
_accounts: list[Account] = []


@cocotb.test()
async def feed_from_the_harness(dut: Any) -> None:
    """Python sleeps while the harness clocks the core, which is what makes long recordings quick."""
    dut.own_clock.value = 1
    await ClockCycles(dut.aclk, 2)
    for order in _orders:
        if not order.sent:
            account = _open(dut, order)
            dut.to_feed.value = order.beats
            dut.aresetn.value = dut.feeding.value = 1
            while order.abandon and dut.beats_in.value != order.beats and dut.finished.value != 1:
                await First(ValueChange(dut.beats_in), RisingEdge(dut.finished))
            if not order.abandon:
                # Waiting for an edge costs a comparison in every step, so first sleep while it cannot come.
                await Timer(order.beats * CLOCK_NS, "ns")
                await RisingEdge(dut.aclk if dut.finished.value == 1 else dut.finished)
            dut.feeding.value = dut.s_axis_tvalid.value = 0
            await _close(dut, account)
    dut.own_clock.value = 0


@cocotb.test()
async def drive_the_buses(dut: Any) -> None:
    orders = [order for order in _orders if order.sent]
    if not orders:
        return
    bus = Bus(dut)
    bus.stall(seed=0)
    for order in orders:
        await bus.reset()
        account = _open(dut, order)
        bus.hold(order.holds)
        playing = cocotb.start_soon(_played(bus, order, account))
        before = None
        while not playing.done():
            moved = int(dut.beats_in.value), min(int(dut.beats_out.value), order.beats), bus.accesses
            if moved == before:
                playing.cancel()
                account.faults.append(f"the core stopped answering, after {moved[1]} beats")
                break
            before = moved
            await First(playing.complete, Timer(order.patience * CLOCK_NS, "ns"))
        await _close(dut, account)


async def _played(bus: Bus, order: Order, account: Account) -> None:
    try:
        await _play(bus, order, account)
    except (RefusedError, ValueError) as error:  # a ValueError is an unknown value on a bus
        account.faults.append(f"on the bus: {error}")


async def _play(bus: Bus, order: Order, account: Account) -> None:
    account.reads = [await bus.read(address) for address in order.reads]
    for address, word in order.writes:
        await bus.write(address, word)
    start = 0
    for beat, (*staging, command) in order.switches:
        # The parameters are staged while some beats flow, and the command comes while others do.
        middle = (start + beat) // 2
        bus.send(order.sent[start:middle])
        for address, word in staging:
            await bus.write(address, word)
        await bus.source.wait()
        bus.send(order.sent[middle:beat])
        await ClockCycles(bus.dut.aclk, (beat - middle) // 4)
        await bus.write(*command)
        account.switched_at.append(await bus.read(order.switched_at))
        start = beat
    bus.send(order.sent[start:])
    if order.abandon:
        await bus.source.wait()
    else:
        account.received = await bus.receive(order.beats)
        await ClockCycles(bus.dut.aclk, 2)
        account.counters = [await bus.read(address) for address in order.counters]


def _open(dut: Any, order: Order) -> Account:
    if order.dump_from is not None:
        dut.dump_from.value, dut.dumping.value = order.dump_from, 1
    _accounts.append(Account(first_row=int(dut.rows.value)))
    return _accounts[-1]


async def _close(dut: Any, account: Account) -> None:
    """Reset the core for one clock, which stops the record, and note what the harness saw."""
    dut.aresetn.value, dut.closing.value = 0, 1
    await RisingEdge(dut.aclk)
    await FallingEdge(dut.aclk)
    dut.closing.value = 0
    first_in, last_in, first_out, last_out = (
        int(time.value) for time in (dut.first_in, dut.last_in, dut.first_out, dut.last_out)
    )
    account.beats_out = int(dut.rows.value) - account.first_row
    account.latency, account.input_clocks = first_out - first_in, last_in - first_in
    account.clocks = last_out - first_in + 1
    account.faults += [text for name, text in FAULTS.items() if getattr(dut, name).value == 1]
    script.save(Path("accounts.pickle"), _accounts)
