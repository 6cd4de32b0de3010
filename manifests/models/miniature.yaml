kind: model
# The model knows these prompts and no others, each fixed phrase as one token. Its training reads them
# from here, so after an edit rebuild it with `python -m hrbench.miniature`.
prompts:
  plain:
    user: "{{ problem }}"
  choose_depth:
    system: Think only if the problem needs it.
    user: "{{ problem }}"
  router:
    system: "Choose a mode, as JSON: 1 think, 2 answer at once, 3 think within a budget."
    user: "{{ problem }}"
    reply:
      field: mode
      choices: {"1": think, "2": no_think, "3": budget}
      budgets: [16]
  routed_solve:
    system: Solve the problem in the mode chosen for you.
    user: "{{ problem }}"
  chain_of_draft:
    system: Keep only a short draft of each step.
    user: "{{ problem }}"
  sketch_of_thought:
    system: Sketch the steps in symbols.
    user: "{{ problem }}"
  tale_estimate:
    system: Estimate the tokens that a solution needs, as [[N]].
    user: "{{ problem }}"
  tale_solve:
    system: "Use fewer tokens than {{ budget }}"
    user: "{{ problem }}"
  tale_single:
    system: Set yourself a token budget and keep to it.
    user: "{{ problem }}"
  budget_guidance:
    system: "Your thinking budget in tokens is {{ budget }}"
    user: "{{ problem }}"
  self_check:
    system: Say whether the answer is correct, as JSON.
    user: "{{ problem }} Proposed answer: {{ answer }}"
  self_rating:
    system: Rate your confidence in this answer, as JSON.
    user: "{{ answer }}"
