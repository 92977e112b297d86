wireloom: 1
name: chooser
inputs:
  question: {type: text}
  database: {type: text}
nodes:
  tables:
    type: sql_tables
    with: {samples: 0}
    from: {question: inputs.question, database: inputs.database}
outputs:
  names: tables.names
