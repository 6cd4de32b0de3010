kind: prompt
extends: plain
description: The solver's prompt after routing.
system: You are a helpful assistant. Take care over the problem that you are given.
