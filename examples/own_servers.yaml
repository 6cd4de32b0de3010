kind: study
extends: paper
description: >-
  The paper's study, with both hosted models and the judge served from open weights on your own vLLM servers.
overrides:
  models:
    deepseek-v3.1:
      hosted:
        url: http://127.0.0.1:8001/v1
        model: deepseek-ai/DeepSeek-V3.1-Terminus
        key: null
        # Or vLLM takes these from the model's own defaults.
        fields: {top_k: 0, repetition_penalty: 1}
      # The templates' own switch takes the place of the hosts'. Full-Think keeps the budget of the released code.
      modes:
        think: {enable_thinking: null, thinking_budget: null, thinking_token_budget: 4096, chat_template_kwargs: {thinking: true}}
        no_think: {enable_thinking: null, chat_template_kwargs: {thinking: false}}
      budget: {argument: thinking_token_budget}
    kimi-k2.5:
      hosted:
        url: http://127.0.0.1:8002/v1
        model: moonshotai/Kimi-K2.5
        key: null
        fields: {top_k: 0, repetition_penalty: 1}
      modes:
        think: {enable_thinking: null, chat_template_kwargs: {thinking: true}}
        no_think: {enable_thinking: null, chat_template_kwargs: {thinking: false}}
    # Any capable model can judge. The report flags every run that it grades.
    gpt-4o:
      name: Qwen3.5-9B as judge
      hosted:
        url: http://127.0.0.1:8003/v1
        model: Qwen/Qwen3.5-9B
        key: null
        fields:
          top_k: 0
          repetition_penalty: 1
          chat_template_kwargs: {enable_thinking: false}
          # The server then allows no reply but a verdict.
          response_format: null
          structured_outputs: {choice: ['{"correct": true}', '{"correct": false}']}
departures:
  open_weights:
    # List only those that you serve.
    models: [deepseek-v3.1, kimi-k2.5]
    text: This model was served from its open weights, and not by the host that HRBench's authors used.
    flag: true
