# Name models that you have, or get these with `ollama pull`.
wireloom: 1
name: compare
help: Put one prompt to three models at four temperatures, and show the answers side by side.
inputs:
  prompt: {type: text, default: Invent a name and a one-line slogan for a bakery on the Moon.}
  models:
    type: list of text
    default: ["smollm2:360m", "qwen2.5:0.5b", "llama3.2:1b"]
    help: Each gets a column.
  temperatures:
    type: list of float
    default: [0, 0.4, 0.8, 1.2]
    help: Each gets a row.
nodes:
  # `grid` runs once for every combination. Calls to one model are made together.
  answer:
    type: llm
    grid: [temperature, model]
    from: {prompt: inputs.prompt, temperature: inputs.temperatures, model: inputs.models}
  arrange:
    type: cross_table
    with: {corner: temperature}
    from: {cells: answer.text, down: inputs.temperatures, across: inputs.models}
  page:
    type: write
    with:
      path: compare.html
      content: |
        # Models side by side

        > {{prompt}}

        {{answers}}
    from: {prompt: inputs.prompt, answers: arrange.rows}
outputs:
  page: page.file
