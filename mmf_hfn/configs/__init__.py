"""The default YAML of each registered part."""

from pathlib import Path


def config_file(name: str) -> str:
    return str(Path(__file__).parent / f"{name}.yaml")
