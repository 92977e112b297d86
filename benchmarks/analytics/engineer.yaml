# The first two nodes of the analytics example, with the same requests to the model.
wireloom: 1
name: engineer
inputs:
  question: {type: text}
  database: {type: text}
  model: {type: text}
nodes:
  engineer:
    type: text_to_sql
    from: {question: inputs.question, database: inputs.database, model: inputs.model}
  run_query:
    type: sql
    from: {query: engineer.query, database: inputs.database}
outputs:
  query: engineer.query
  rows: run_query.rows
