kind: method
name: RASC
description: Draws three to eight thinking samples, until enough agree, and holds a weighted vote.
family: prompting
citation: arXiv:2408.17017
fidelity: approximation
differs: Agreement and brevity weigh the samples, not the learned scorer, and agreement alone stops the sampling.
strategy: hrbench.strategies.external.rasc:vote_until_agreed
parameters: {min_samples: 3, max_samples: 8, agreement: 0.6, temperature: 0.7, mode: adaptive, vote: final_answer}
