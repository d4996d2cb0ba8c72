"""The bare layer: one adder sums every product, a bit of an input at a time, and one more updates.

layer       the steps of a packet, and the verdict of the rule
datapath    the two rings, of weights and of sums, and where they stand
timing      the cycles that all this takes
"""
