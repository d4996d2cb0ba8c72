"""The fixed names of files that one command writes and another must know of."""

from pathlib import Path

MODEL_FILE = Path("model.json")
RUN_PAGE = Path("report.html")
ANALYSIS_PAGE = Path("analysis.html")
EXPLORATION_PAGE = Path("exploration.html")
PROJECT_INFO = Path("info.yaml")  # of a Tiny Tapeout project
