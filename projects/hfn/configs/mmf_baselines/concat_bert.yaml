# MMF's concat_bert. projects/hfn/configs/concat_bert/<dataset>.yaml is datasets/<dataset>.yaml, then this.
model: concat_bert
