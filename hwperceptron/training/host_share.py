"""What the host did towards a run's accuracy, and so what a chip with no host would lack."""

from hwperceptron._support.words import counted
from hwperceptron.training.record import Run


def host_share(run: Run) -> str:
    state, encoder, parts = run.state, run.model.encoder, []
    if encoder.offset.any() or (encoder.scale != 1).any():
        source = "as in the resumed model" if run.resumed else "from all the training rows"
        did = (
            "fitted the offsets and gains that the core scales by"
            if run.spec.raw_format
            else "scaled the inputs"
        )
        parts.append(f"{did}, {source}")
    if state.balance or state.class_weights:
        parts.append("repeated the rows of some classes")
    if state.shuffle and run.history:
        parts.append("shuffled the rows")
    if len(run.history) > 1:
        parts.append(
            f"presented {'them' if state.shuffle else 'the rows'} {counted(len(run.history), 'time')}"
        )
    if state.summed > 1 or state.best_epoch not in (0, state.epochs):
        parts.append("averaged the epochs' weights" if state.summed else "chose the best epoch")
    if not parts:
        return "did nothing but send the rows"
    *others, last = parts
    return f"{'; '.join(others)}; and {last}" if others else f"only {last}"
