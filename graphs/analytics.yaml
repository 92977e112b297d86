# The rows travel by wire from the database to the files. Models decide, but never retell them.
wireloom: 1
name: analytics
help: Answer a question from a database, with a team that writes, runs, reviews and reports the SQL.
inputs:
  question: {type: text, default: "How many customers does each country have?"}
  database:
    type: text
    default: sample
    help: A connection, a postgresql:// URL, or a SQLite, DuckDB, CSV or Parquet file.
  model: {type: text, default: "", help: Leave it empty for your default model.}
nodes:
  tables:
    type: sql_tables
    from: {database: inputs.database, question: inputs.question}
  team:
    type: agents.review
    repeat: {max: 2, until: approved, or_last: true}
    carry: {feedback: feedback}
    from:
      question: inputs.question
      database: tables.database
      tables: tables.names
      model: inputs.model
  announce:
    type: broadcast
    after: [team]
    with: {prompt: The rows are ready. Write your report.}
    from: {speakers: [text_reporter.call, json_reporter.call, yaml_reporter.call]}
  text_reporter:
    type: llm
    with:
      system: You report results as text. Save the file.
      must_call: write_text
      answer_with_result: true
      temperature: 0
    from: {tools: [write_text.call], model: inputs.model}
  write_text:
    type: write
    help: Save the rows as text.
    with: {path: report.txt}
    from: {content: team.rows}
  json_reporter:
    type: llm
    with:
      system: You report results as JSON. Save the file.
      must_call: write_json
      answer_with_result: true
      temperature: 0
    from: {tools: [write_json.call], model: inputs.model}
  write_json:
    type: write
    help: Save the rows as JSON.
    with: {path: report.json}
    from: {content: team.rows}
  yaml_reporter:
    type: llm
    with:
      system: You report results as YAML. Save the file.
      must_call: write_yaml
      answer_with_result: true
      temperature: 0
    from: {tools: [write_yaml.call], model: inputs.model}
  write_yaml:
    type: write
    help: Save the rows as YAML.
    with: {path: report.yaml}
    from: {content: team.rows}
outputs:
  rows: team.rows
  query: team.query
  approved: team.approved
  doubts: team.doubts
  text_file: write_text.file
  json_file: write_json.file
  yaml_file: write_yaml.file
agents:
  review:
    wireloom: 1
    name: review
    help: Get the rows, and have a product manager approve them or send them back.
    inputs:
      question: {type: text}
      database: {type: any}
      tables: {type: list of text}
      model: {type: text, default: ""}
      feedback: {type: text, default: ""}
    nodes:
      fetch:
        type: agents.fetch
        repeat: {max: 3, until: ran}
        carry: {feedback: problem}
        from:
          question: inputs.question
          database: inputs.database
          tables: inputs.tables
          model: inputs.model
          feedback: inputs.feedback
      manager:
        type: llm
        with:
          system: You are a product manager. Approve a query if it answers the question.
          prompt: "Question: {{question}}\nQuery: {{query}}\n{{doubts}}"
          schema: {approved: bool}
          temperature: 0
        from:
          question: inputs.question
          query: fetch.query
          doubts: doubts.text
          model: inputs.model
      doubts:
        type: join
        from: {parts: fetch.doubts}
      objection:
        type: llm
        unless: manager.data.approved
        with: {prompt: Say in one sentence what the query must do instead., max_tokens: 400, temperature: 0}
        from: {messages: manager.messages, model: inputs.model}
      remark:
        type: first
        from: {values: [objection.text, inputs.feedback]}
    outputs:
      rows: fetch.rows
      query: fetch.query
      doubts: fetch.doubts
      approved: manager.data.approved
      feedback: remark.value
  fetch:
    wireloom: 1
    name: fetch
    help: An engineer writes the query, and an analyst must run it.
    inputs:
      question: {type: text}
      database: {type: any}
      tables: {type: list of text}
      model: {type: text, default: ""}
      feedback: {type: text, default: ""}
    nodes:
      engineer:
        type: text_to_sql
        from:
          question: inputs.question
          database: inputs.database
          tables: inputs.tables
          model: inputs.model
          feedback: inputs.feedback
      analyst:
        type: llm
        on_error: skip
        with:
          prompt: You are a data analyst. The engineer's query is ready. Run it.
          must_call: run_query
          answer_with_result: true
          repairs: 0
          temperature: 0
        from: {tools: [run_query.call], model: inputs.model}
      run_query:
        type: sql
        help: Run the engineer's query.
        from: {database: inputs.database, query: engineer.query}
      problem:
        type: join
        from: {parts: [analyst.error]}
      ran:
        type: compare
        from: {value: problem.text}
    outputs:
      rows: run_query.rows
      query: engineer.query
      doubts: engineer.doubts
      ran: ran.result
      problem: problem.text
