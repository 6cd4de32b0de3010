kind: model
# Whoever runs the study sets the address of a scripted server.
hosted: {model: scripted, stored_as: scripted, fields: {top_k: 1}, omit: [seed]}
modes:
  think: {enable_thinking: true}
  no_think: {enable_thinking: false}
