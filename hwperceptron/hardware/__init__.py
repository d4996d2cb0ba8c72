"""The circuit, in PyRTL: the only description of the hardware.

top       a design inside its bus adapter
buses/    adapters from a bus to the interfaces in `interfaces`
stages/   what a design may put in front of its layer
core/     the layer that learns; `frozen` is the layer with constant weights
bare/     the smallest layer, which works a bit at a time
rules/    which of a layer's units take a step
lib/      wires, registers, memories and state machines
"""
