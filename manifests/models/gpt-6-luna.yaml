kind: model
name: GPT-6 Luna
description: >-
  The judge that OpenAI is reported to name as GPT-4o's successor. HRBench did not use it, and no study uses it
  unless you name it. Its fields follow reports of OpenAI's documentation, and are untried.
hosted:
  url: https://api.openai.com/v1
  model: gpt-6-luna
  key: OPENAI_API_KEY
  # It refuses max_tokens, and takes a temperature only while it does not reason.
  cap_field: max_completion_tokens
  fields: {response_format: {type: json_object}, reasoning_effort: none}
  omit: [frequency_penalty, presence_penalty]
modes:
  no_think: {}
  think: no_think
