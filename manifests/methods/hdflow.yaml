kind: method
name: HDFlow
description: Answers and checks itself. If the check fails, it designs a workflow of experts and runs it.
family: routing
citation: arXiv:2409.17433
fidelity: original
differs: Every expert is a prompt; those that would be Python programs are left out.
strategy: hrbench.strategies.external.hdflow:answer_then_plan
prompts:
  check_prompt: self_check
  reflect_prompt: hdflow_reflect
  design_prompt: hdflow_design
  expert_prompt: hdflow_expert
  conclude_prompt: hdflow_conclude
  select_prompt: hdflow_select
parameters:
  rounds: 3
  temperature: 0.2
  mode: no_think
  conclude_mode: no_think
  max_experts: 5
  step_tokens: 4096
  shown_characters: 16000
ours: [mode, conclude_mode, max_experts, step_tokens, shown_characters]
