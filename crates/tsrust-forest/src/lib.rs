//! Random interval forests: TSF, CIF and DrCIF.
