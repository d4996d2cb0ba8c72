"""Bringing the parts of an older model file up to the present format."""

from typing import Any

from hwperceptron.data.limits import MAX_COLUMNS


def upgraded(parts: dict[str, Any], version: int) -> dict[str, Any]:
    for step in (_from_version_1, _from_version_2)[version - 1 :]:
        parts = step(parts)
    return parts


def _from_version_2(parts: dict[str, Any]) -> dict[str, Any]:
    """Format 2 had only one bus."""

    def with_bus(value: Any) -> Any:
        if not isinstance(value, dict) or "core" not in value:
            return value
        whole = value | {"core": value["core"] | {"bus": "axi"}}
        if "stages" in value:
            whole["stages"] = [
                {key: with_bus(field) for key, field in stage.items()} for stage in value["stages"]
            ]
        return whole

    return dict(with_bus(parts))


def _from_version_1(parts: dict[str, Any]) -> dict[str, Any]:
    """Format 1 held rows out by their position, so which rows its weights never learnt is not known."""
    state = parts["state"] and dict(parts["state"])
    parts = parts | _encoders(parts["encoder"], parts["bank"], parts["classes"])
    origin = {"learnt": True, "holdout": None, "unclipped": False}
    if state:
        del state["holdout"]
        state |= {"weights_crc": None, "class_weights": None, "balance": False, "memory": None}
        unscaled = state["scale"] == "none" or parts["core"]["input_format"] == "u1/0"
        origin |= {"learnt": state["epochs"] > 0, "unclipped": state["inputs_widen"] and unscaled}
    stages = _stages(parts["network"]) if "network" in parts else []
    return parts | {"core": _core(parts["core"]), "stages": stages, "state": state, "origin": origin}


def _core(options: dict[str, Any]) -> dict[str, Any]:
    absent = dict.fromkeys(("halvings", "raw_format", "memory", "rehearse", "horizon"))
    return options | absent | {"rule": "rosenblatt", "balance": False, "framing": "packet", "passes": 1}


def _stages(network: dict[str, Any]) -> list[dict[str, Any]]:
    """Format 1 had one record for all the layers in series. Only the first of them could be recurrent."""
    if network["kind"] != "chain":
        return [network]
    feedback = {True: [{"kind": "feedback"}], False: []}[network["recurrent"]]
    designs = [layer | {"core": _core(layer["core"]), "stages": []} for layer in network["hidden"]]
    if not designs:
        return feedback
    designs[0]["stages"] = feedback
    return [
        {"kind": "hidden", "design": design, "number": number} for number, design in enumerate(designs, 1)
    ]


def _encoders(encoder: Any, bank: Any, classes: list[Any]) -> dict[str, Any]:
    """Format 1 knew a text column by its categories, and recorded no units."""
    layout = encoder["layout"]
    columns = range(min(layout["width"], MAX_COLUMNS))
    kept = sorted(set(columns) - {layout["label"], *layout["left_out"]})
    text = {kept[entry["column"]] for entry in encoder["categories"]}
    if layout["label"] is not None and isinstance(classes[0], str):
        text.add(layout["label"])
    layout = layout | {
        "text": sorted(text),
        "declared": [],
        "units": None,
        "thousands": False,
        "subheader": [],
    }
    return {"encoder": encoder | {"layout": layout}, "bank": bank and bank | {"layout": layout}}
