from mmf.common.registry import registry

from mmf_hfn.nn.row_adagrad import RowAdagrad

registry.register_optimizer("row_adagrad")(RowAdagrad)
