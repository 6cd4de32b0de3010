kind: model
name: GPT-4o
description: HRBench's judge. It has one mode, and is not among the models under study.
hosted:
  url: https://api.openai.com/v1
  model: gpt-4o-2024-11-20
  key: OPENAI_API_KEY
  fields: {response_format: {type: json_object}}
  # From copies of OpenAI's list of deprecations. The date at Azure is not known.
  retires: 2027-01-14
  successor: gpt-6-luna
modes:
  no_think: {}
  think: no_think
