"""CMU-MOSI and CMU-MOSEI (Zadeh et al. 2016, 2018), from the SDK's files or from MMSA's pickle."""
