"""What every model says about itself, with no reference to MMF."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from mmf_hfn.errors import one_of
from mmf_hfn.features.inputs import Column, Input, Workspace
from mmf_hfn.nn.precision import PRECISIONS, compute_dtype

Settings = Mapping[str, Any]


class Blueprint(ABC):
    """Built from `model_config.<name>` during a run, and from `model.json` afterwards."""

    name: str
    inputs: dict[str, Input]

    def __init__(self, settings: Settings, classes: Sequence[str], workspace: Workspace) -> None:
        self.settings = settings
        self.classes = list(classes)
        self.workspace = workspace
        self.dtype = compute_dtype(one_of("precision", settings["precision"], PRECISIONS), workspace.device)

    def learn_from(self, columns: Mapping[str, Column]) -> None:  # noqa: B027
        """Take what the network needs from the training split's columns, named as `inputs` are."""

    @abstractmethod
    def network(self) -> Any:
        """A new `nn.Module` that maps a batch of the inputs' fields to `scores` (B, C) and more."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Everything besides the weights' shapes that trained weights depend on."""

    @abstractmethod
    def save_parts(self, network: Any, folder: Path) -> dict[str, Any]:
        """Write the encoders into `folder`, and return the settings that rebuild the model there.

        A setting that names something in the folder is a `Path`.
        """

    def own_weights(self, network: nn.Module) -> dict[str, Tensor]:
        """The weights that `save_parts` does not write."""
        return {name: value for name, value in network.state_dict().items() if not name.startswith("text_encoder.")}

    def chosen(self, *names: str) -> dict[str, Any]:
        return {name: self.settings[name] for name in names}
