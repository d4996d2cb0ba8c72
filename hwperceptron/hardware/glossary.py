"""What the exported HDL says beside each signal, and which constants give its size. `#` is any number.

Signals of one width that have the same note share a line. One that is not listed is printed without a note.
"""

from hwperceptron.hdl.marks import Note

_NOTES = {
    "aclk": "everything is clocked by its rising edge",
    "aresetn": "synchronous, active low",
    "s_axil_awprot s_axil_arprot": "ignored",
    # The bus adapter
    "host_valid host_write host_whole_word": "the access under way, held until host_done",
    "axil_awake": "an access is offered or open",
    "take_write": "reads and writes alternate",
    "empty_write": "passed on as a harmless read of ID",
    "in_cut": "CONTROL.flush ends a packet that its sender has left",
    "in_partial": "a packet has begun, and TLAST has not come",
    "in_flushing": "a flush waits for `in_ready`",
    "in_dropping": "the rest of a bad packet is dropped",
    "wrong_label": "there is no such class",
    "in_faults": "why the frame is bad, in the bits of ERRORS",
    "in_position batch_position": "of the frame in its exemplar",
    "batch_tail batch_head": "of a queue that says, for each exemplar, whether TLAST came with it",
    # Host access and registers
    "host_weight host_bias host_register": "what the access is for; none, if it is refused",
    "host_strobe": "pulse: the access takes effect",
    "host_grant": "pulse: it has this cycle's slot in the pipeline",
    "host_barrier": "pulse: it also writes, so exemplars in flight start again",
    "host_decoded host_pending host_register_done": "an access is decoded, waits for its turn, and is done",
    "needs_slot": "it reads a weight or changes results, so it goes between two exemplars",
    "register_word": "zero unless a register is read",
    "read_constant read_exemplars read_mistakes read_updates read_saturations read_control read_status "
    "read_errors read_margin": "zero unless addressed",
    # The sequencer
    "buffer_write": "where the next frame goes; a free slot, so it is written every cycle",
    "buffer_read": "the next frame to fetch",
    "buffer_oldest": "the oldest uncommitted frame; a rewind takes it before a commit moves it",
    "frame_data": "the frame in stage 1",
    "commit": "pulse: the decided exemplar's result is final",
    "update": "pulse: that exemplar also learns",
    "refetching": "a frame of the exemplar that learns is fetched, for its update",
    "summing": "bit k: stage k + 1 holds a frame that is being summed",
    "updating": "a refetched frame, for its update: a bit for each stage from 1",
    "refetch_address": "the learner's next frame; until then, the buffer must keep it",
    "restart": "the next exemplar must not start yet, or has fallen out of step with the update",
    "updating_stages": "bit k: stage k + 2 holds a frame of the update, which starts in stage 1",
    "deciding_next": "an update would need the next cycle's slot",
    "weight_newest bias_newest": "to be summed: the row being written, or else the one that was read",
    "frame_flags": "{bad, last, head} of each frame, from stage 2 on",
    "bad_stages": "bit k: stage k + 2 holds a bad frame",
    "in_ready": "it falls a cycle late, and still leaves two slots free",
    "weights_settled": "no update is under way, so the host may have a slot",
    "weights_stale": "a write has not yet reached the RAM",
    "waiting_for_sink": "the result queue was full, and still is",
    "no_room": "it is summed again once the sink has taken a result",
    # The weights
    "x": "the inputs of the frame that meets the weights",
    "read_back": "pulse: the host's access to a weight is done",
    "saturations_pending": "SATURATIONS is not yet up to date",
    "clearing": "weights are being initialised, and exemplars wait",
    "writing": "one enable for all, so that a simulator can skip them",
    "weight_chosen bias_chosen": "the host addresses it",
    "stored_value": "what the host writes, ORed in; zero at other times",
    "overriding": "the host or the sweep writes, so the adders give zero",
    "weight_word": "the weight that the host reads; zero at other times",
    "weight_replaced": "the host or the sweep stores `weight_given` here",
    "weight_reading": "no read meets a write",
    "clipped_flags": "padded to whole groups",
    "clipped_stages": "follows the flags through the adders",
    "update_adder.operand": "subtracting is adding the complement, and a carry",
    "update_adder.clipped": "the sum did not fit",
    # The rule and the results
    "bias_term": "aligned with the products",
    "summed_z": "b + sum(w * x), a stage before the decision",
    "headers": "{learn, label} of each frame; stage 2 is lowest",
    "offset": "moves the threshold against the target; ~margin is -margin - 1",
    "fires_with_margin": "z against that threshold",
    "target": "the unit should fire",
    "up": "`target`, a stage later: an update adds the inputs",
    "learns": "the unit is wrong, or right by no more than the margin",
    "step_taken step_up": "the decision, held through the refetch",
    "decided_header": "{learn, label}",
    "out_flags": "{bad, updated}, and above them any winner",
    "queue_tail queue_head": "the tail is free, so written every cycle: one unsent result is in out_z",
    "unsent_results": "committed, and not yet taken by the sink",
    # The bare layer
    "packet_weight in_weight": "the packet reads or writes a weight, and is no exemplar",
    "ring_slot": "of the weight at the head of the ring: 0 is a bias, and i + 1 the weight of input i",
    "plane": "counts the turns of a sum, from the inputs' highest bit down",
    "turning": "the ring of weights moves on",
    "keeping doubling": "what becomes of the sum so far; with neither, it is cleared",
    "taking negating": "the weight at the head is added, or with both, subtracted",
    "moves rises": "the unit takes a step; and towards firing",
    "change": "the step of the weight at the head; zero unless its unit takes one",
    "new_weight": "zero unless a weight is being replaced",
}
_WIDTHS = {
    "x_bits": "x refetched_x factor_x",
    "weight_bits": "weight bias factor_weight weight_stepped bias_stepped stored_value masked read_stage# "
    "bias_delay# weight_newest weight_read weight_new weight_kept weight_given weight_row",
    "product_bits": "product",
    "z_bits": "z z_delay# best# out_z",
}
_AXES = {
    ("lane",): "x refetched_x factor_x step",
    ("unit",): "z z_delay# out_z summed_z bias_term total bias_delay# "
    "offset offset_z fires_with_margin target "
    "next_target up learns step_taken step_up",
    ("lane", "unit"): "weight factor_weight product weight_stepped weight_overflows weight_chosen "
    "weight_clipped weight_read weight_new weight_replaced weight_kept weight_row "
    "bias bias_stepped bias_overflows bias_chosen bias_clipped",
}

_texts = {name: text for names, text in _NOTES.items() for name in names.split()}
_widths = {name: width for width, names in _WIDTHS.items() for name in names.split()}
_axes = {name: axes for axes, names in _AXES.items() for name in names.split()}
GLOSSARY = {
    name: Note(_texts.get(name, ""), _widths.get(name, ""), _axes.get(name, ()))
    for name in (*_texts, *_widths, *_axes)
}
