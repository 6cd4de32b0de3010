kind: dataset
domain: choice
path: quiz.csv
columns: {id: id, options: [a, b]}
