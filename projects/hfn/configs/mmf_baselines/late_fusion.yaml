# MMF's late_fusion. projects/hfn/configs/late_fusion/<dataset>.yaml is datasets/<dataset>.yaml, then this.
model: late_fusion
