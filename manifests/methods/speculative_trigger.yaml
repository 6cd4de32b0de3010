kind: method
name: Spec-Trigger
description: Answers without thinking, and thinks afresh if the draft has a phrase of doubt.
family: speculation
strategy: hrbench.strategies.speculation:on_phrases
roles: {drafter: base, solver: base}
parameters:
  # The 72 phrases that HRBench's authors match (usail-hkust/HRBench, Apache-2.0).
  phrases: [
    "wait", "hmm", "hm,", "hold on", "i'm not sure", "i am not sure", "not certain", "unclear",
    "confusing", "actually", "on second thought", "let me reconsider", "i made a mistake",
    "i made an error", "that's wrong", "that's incorrect", "that doesn't seem right", "this is wrong",
    "correction:", "i need to correct", "scratch that", "let me redo", "start over", "going back",
    "let me verify", "let me check", "let me re-examine", "let me recalculate", "double-check",
    "double check", "verify this", "verify that", "reconsider", "re-examine", "revisit", "alternatively",
    "another approach", "another way", "different approach", "different method", "try a different",
    "let me try", "instead,", "perhaps", "maybe i should", "think again", "think more carefully",
    "think step by step", "let me think", "need to think", "this requires", "this is tricky",
    "this is complex", "this is harder", "more carefully", "closer look", "but that contradicts",
    "that contradicts", "this contradicts", "doesn't make sense", "does not make sense",
    "something is off", "something is wrong", "paradox", "inconsistent", "recap",
    "summarize what we know", "let me summarize", "to be more precise", "more precisely", "to clarify",
    "in other words",
  ]
