# What each name in the column `source` of numbers.csv stands for.
summary: A machine-written summary of the paper, section by section.
digest A: A model-written digest of the paper, in the README of MayDomine/arxiv_rss_bot at 4447ce2.
digest B: >-
  A model-written digest of the paper, in the README of luoyueyuguang/arxiv_rss_bot at aaa135f. It comes from the
  same generator as digest A.
authors' README: The README of usail-hkust/HRBench at 63077bf.
authors' code: The code of usail-hkust/HRBench at 8a4c9f6.
