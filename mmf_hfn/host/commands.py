"""The entry points of `mmf_run` and `mmf_predict`: MMF's own, reached after `import mmf_hfn`."""

from mmf_hfn.utils.memory import garbage_collector_paused

with garbage_collector_paused():
    from mmf_cli.predict import predict
    from mmf_cli.run import run

__all__ = ["predict", "run"]
