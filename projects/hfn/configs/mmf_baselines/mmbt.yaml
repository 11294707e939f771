# MMF's mmbt. projects/hfn/configs/mmbt/<dataset>.yaml is datasets/<dataset>.yaml, then this.
model: mmbt
