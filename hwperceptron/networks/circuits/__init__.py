"""The glue between cores, in PyRTL. It moves and counts: every sum and every update is a core's."""
