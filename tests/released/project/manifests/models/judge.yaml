kind: model
extends: gpt-4o
hosted: {model: scripted-judge, stored_as: scripted-judge, key: null}
