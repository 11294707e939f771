from typing import Any

from mmf.common.registry import registry
from mmf.modules.metrics import Metrics


class MetricsOnDevice(Metrics):
    """Across processes MMF stacks the metrics, and leaves any that gave a plain number on the CPU."""

    def __call__(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        values = super().__call__(*args, **kwargs)
        device = next((report["scores"].device for report in args if "scores" in report), None)
        return {name: value.to(device or registry.get("current_device") or "cpu") for name, value in values.items()}
