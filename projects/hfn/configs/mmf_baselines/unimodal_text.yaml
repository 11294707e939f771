# MMF's unimodal_text. projects/hfn/configs/unimodal_text/<dataset>.yaml is datasets/<dataset>.yaml, then this.
model: unimodal_text
