kind: dataset
domain: math
path: drills.csv
columns: {id: id}
