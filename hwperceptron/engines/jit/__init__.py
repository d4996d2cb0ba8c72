"""Compile any PyRTL netlist to machine code with LLVM.

The stages, each in its own module: `netlist` orders the nets; `lower` turns them into the word-level
`graph`; `guards` finds when each register can change; `layout` gives the state its addresses; `lanes`
picks scalar and vector `instructions`; `schedule` puts those in `order` under branches;
`loop` repeats them; `native` runs LLVM.
For longer runs, `specialise` removes the logic that is idle in a `profile`, be that sampled or forecast, and
`paths` writes what is left again for each common control state.
"""
