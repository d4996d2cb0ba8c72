"""The rules of the bus wishbone: those of a B4 slave's classic cycles, and those of the mailbox behind it."""

from collections.abc import Sequence

from hwperceptron.design import Design
from hwperceptron.hardware.buses.wishbone import Wishbone
from hwperceptron.values import Flags
from hwperceptron.verification.buses.mailbox import MailboxRules, Transfers
from hwperceptron.verification.coverage import Coverage
from hwperceptron.verification.cycle_rules import Broken, Cycles, Rules

BINS = ("back_to_back", "cycle_given_up", "strobe_without_cycle", "cycle_without_strobe")


def rules(design: Design) -> list[Rules]:
    return [WishboneRules(), MailboxRules(design, WishboneRules.signals, _transfers)]


class WishboneRules(Rules):
    signals: Sequence[str] = [f"wb_{pin}" for pin in Wishbone._fields]

    def broken(self, cycles: Cycles) -> Broken:
        now = cycles.now
        answers, waited = _answered(now), _offered(cycles.was) & ~_answered(cycles.was)
        return {
            "wb_ack_o and wb_err_o are high together": now["wb_ack_o"] & now["wb_err_o"],
            "wb_ack_o or wb_err_o is high without wb_cyc_i and wb_stb_i": answers & ~_offered(now),
            "wb_ack_o or wb_err_o is high after a cycle of reset": answers & ~cycles.was["aresetn"],
            "wb_ack_o or wb_err_o answers an access that has only now begun": answers & ~waited,
        }

    def count(self, cycles: Cycles, coverage: Coverage) -> None:
        was, now = cycles.was, cycles.now
        coverage.count(
            back_to_back=_answered(was) & _offered(now),
            cycle_given_up=_offered(was) & ~_answered(was) & ~_offered(now) & was["aresetn"],
            strobe_without_cycle=now["wb_stb_i"] & ~now["wb_cyc_i"],
            cycle_without_strobe=now["wb_cyc_i"] & ~now["wb_stb_i"],
        )


def _offered(pins: dict[str, Flags]) -> Flags:
    return pins["wb_cyc_i"] & pins["wb_stb_i"]


def _answered(pins: dict[str, Flags]) -> Flags:
    return pins["wb_ack_o"] | pins["wb_err_o"]


def _transfers(cycles: Cycles) -> Transfers:
    offered, done = _offered(cycles.was), _answered(cycles.was)
    return Transfers(
        done=done & cycles.was["aresetn"],  # an answer may come as reset begins
        write=cycles.was["wb_we_i"],
        address=4 * cycles.number("wb_adr_i"),
        whole_word=cycles.number("wb_sel_i") == 0b1111,
        write_data=cycles.number("wb_dat_i"),
        read_data=cycles.number("wb_dat_o"),
        error=cycles.was["wb_err_o"],
        begins=offered & ~cycles.until("under way", offered & ~done, done),
    )
