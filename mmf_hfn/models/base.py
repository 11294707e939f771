"""The adapter between a blueprint and MMF."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self, cast

import torch
from mmf.common.registry import registry
from mmf.common.sample import SampleList
from mmf.models.base_model import BaseModel
from mmf.utils.configuration import get_global_config
from numpy.typing import NDArray
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.blueprints import Blueprint
from mmf_hfn.configs import config_file
from mmf_hfn.corpora import Corpus, Split
from mmf_hfn.corpora.tables.corpus import TableCorpus
from mmf_hfn.errors import UserError
from mmf_hfn.features.inputs import Batch, Workspace
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.inference.model_folder import load_model, read_weights, save_model
from mmf_hfn.launch.completion import complete
from mmf_hfn.launch.context import run_corpus, run_workspace
from mmf_hfn.runs.checkpoint_file import STAMP, read_checkpoint
from mmf_hfn.runs.folder import MODEL, RunFolder
from mmf_hfn.runs.run_type import trains
from mmf_hfn.utils.memory import reuse_freed_memory

_NEVER = -30.0


class SentimentModel(BaseModel):
    """Built from its settings alone, with `num_labels` or the `training_data` that our datasets add to them.

    It takes our datasets' batches, the fields of MMF's usual processors, or a list of `text` with any `images`.
    """

    blueprint_class: type[Blueprint]
    _class_bias: torch.Tensor | None = None

    @classmethod
    def config_path(cls) -> str:
        return config_file(f"models/{cls.blueprint_class.name}")

    @classmethod
    def make_blueprint(cls, settings: DictConfig, data: TrainingData, workspace: Workspace) -> Blueprint:
        reuse_freed_memory()
        plain: Any = OmegaConf.to_container(settings, resolve=True)
        return cls.blueprint_class(plain, data, workspace)

    @classmethod
    def from_pretrained(cls, source: str | Path, *args: Any, **kwargs: Any) -> Self:
        """Open a `model/` folder, a run's folder or a checkpoint, on the CPU and ready to predict."""
        path = Path(source).expanduser()
        checkpoint = path if path.is_file() else RunFolder(path).checkpoint("best", "current")
        if checkpoint and not (path / MODEL).is_dir():  # MMF's own trainer leaves only these
            content = read_checkpoint(checkpoint)
            name = content.get("config", {}).get("model")
            cls._check_name(name, path)
            model = cls(OmegaConf.create(content["config"]["model_config"][name]))
            model.build()
            model.load_state_dict(content["model"])
            model.calibrate(content.get(STAMP, {}).get("temperature", 1.0))
        else:
            blueprint, network = load_model(path / MODEL if (path / MODEL).is_dir() else path, torch.device("cpu"))
            cls._check_name(blueprint.name, path)
            named = {"model": blueprint.name, "num_labels": len(blueprint.classes)}
            model = cls(OmegaConf.create(dict(blueprint.settings) | named))
            model.blueprint, model.network, model.run = blueprint, network, None
        model.is_pretrained = True
        return model.eval()

    @classmethod
    def _check_name(cls, name: str | None, path: Path) -> None:
        if name != cls.blueprint_class.name:
            raise UserError(f"{path} holds the model {name}, not {cls.blueprint_class.name}.")

    @property
    def classes(self) -> list[str]:
        return self.blueprint.classes

    def build(self) -> None:
        config = get_global_config()  # outside a run, MMF's defaults
        self.run = config if config.model_config.get(config.model or "") is self.config else None
        if self.run:
            complete(self.run)
        self.blueprint: Blueprint = self.make_blueprint(self.config, self._training_data(), run_workspace(config))
        self.network = self.blueprint.network()
        if self.run and self.run.training.start_from and trains(self.run.run_type):
            self._start_from(Path(self.run.training.start_from))
            present = {post.label for post in cast(Corpus, run_corpus(self.run)).posts("train")}
            if absent := [number for number in range(len(self.classes)) if number not in present]:
                self._class_bias = torch.zeros(len(self.classes)).index_fill(0, torch.tensor(absent), _NEVER)

    def _start_from(self, folder: Path) -> None:
        """A table with more rows than before, such as a vocabulary's, keeps its earlier ones."""
        current = self.network.state_dict()
        for name, weights in read_weights(folder).items():
            current[name][: len(weights)] = weights

    @torch.no_grad()
    def earlier_labels(self, split: Split) -> NDArray[Any]:
        """Those of the model that the run started from. Its features go through the cache, like the run's own."""
        assert self.run
        blueprint, network = load_model(Path(self.run.training.start_from), self.blueprint.workspace.device)
        blueprint.workspace.cache = self.blueprint.workspace.cache
        columns, labels = [source.column(split) for source in blueprint.inputs.values()], []
        for posts in torch.arange(sum(1 for _ in split)).split(64):
            batch = blueprint.on_device(column.gather(posts) for column in columns)
            batch |= blueprint.on_device(column.finish(batch) for column in columns)
            labels.append(network(batch)["scores"].argmax(dim=1).cpu())
        return torch.cat(labels).numpy()

    def calibrate(self, temperature: float) -> None:
        self.blueprint.data = replace(self.blueprint.data, temperature=temperature)

    def _training_data(self) -> TrainingData:
        if (file := self.config.get("training_data")) and Path(file).is_file():
            return TrainingData.load(Path(file))
        count = self.config.get("num_labels")
        if self.run and count is None:  # where MMF's own builders leave it
            count = registry.get(f"{self.run.datasets}_num_final_outputs", no_warning=True)
            OmegaConf.update(self.config, "num_labels", count, force_add=True)
        if type(count) is not int or count < 2:
            raise UserError(f"Set model_config.{self.blueprint_class.name}.num_labels to the number of classes.")
        return TrainingData([*map(str, range(count))])

    def __call__(self, sample_list: Any) -> Batch:
        """With no loss to add, MMF's main would still insist on a tensor among the fields, and on its own device."""
        if not self.is_pretrained and "targets" in sample_list:
            return super().__call__(sample_list)
        return torch.nn.Module.__call__(self, SampleList(sample_list).to(next(self.network.parameters()).device))

    def forward(self, sample_list: Batch) -> Batch:
        self.blueprint.workspace.device = next(self.network.parameters()).device  # frozen encoders follow `.to()`
        batch = self.blueprint.adopt(sample_list)
        if self.training and self._class_bias is not None:
            # A class that the new rows lack is left out of the loss. Else the model would unlearn it.
            bias = self._class_bias.to(self.blueprint.workspace.device)
            output = self.network(batch | {"class_bias": bias})
            return output | {name: output[name] + bias for name in ("scores", "decisions") if name in output}
        output, temperature = self.network(batch), self.blueprint.data.temperature
        return output if temperature == 1 else output | {"scores": (output["scores"] / temperature).log_softmax(dim=-1)}

    def identity(self) -> dict[str, Any]:
        """What a checkpoint must agree on before its weights are loaded."""
        return {"classes": self.blueprint.classes, **self.blueprint.identity()}

    def export(self, folder: Path) -> None:
        corpus = self.run and run_corpus(self.run)
        save_model(
            self.blueprint, self.network, folder, corpus.learnt_rows() if isinstance(corpus, TableCorpus) else None
        )
