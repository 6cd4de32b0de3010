kind: model
name: DeepSeek-V3.1
description: At the host that HRBench's authors used, SiliconFlow.
billion_parameters: 671
hosted:
  url: https://api.siliconflow.cn/v1
  model: deepseek-ai/DeepSeek-V3.1-Terminus
  key: DEEPSEEK_API_KEY
modes:
  # Without a budget the host stops the thinking at 4,096 tokens. This is the most that it allows.
  think: {enable_thinking: true, thinking_budget: 32768}
  no_think: {enable_thinking: false}
budget: {argument: thinking_budget, least: 128, most: 32768}
