kind: model
name: Kimi-K2.5
description: At the host that HRBench's authors used, DashScope. As in their code, a thinking budget has no effect.
billion_parameters: 1100
hosted:
  url: https://dashscope.aliyuncs.com/compatible-mode/v1
  model: kimi-k2.5
  key: KIMI_API_KEY
  # Elsewhere this code means that the money is spent. Here it can be a limit on tokens a minute.
  passing_errors: [insufficient_quota]
modes:
  think: {enable_thinking: true}
  no_think: {enable_thinking: false}
