# MMF's visual_bert. projects/hfn/configs/visual_bert/<dataset>.yaml is datasets/<dataset>.yaml, then this.
model: visual_bert
