kind: dataset
domain: math
path: chains.csv
columns: {id: id}
