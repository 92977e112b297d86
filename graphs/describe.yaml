# This graph is behind `wireloom new` and the editor's "Describe a graph". To improve it, save a
# copy, change it, and put it in your library under the same name: `wireloom add describe.yaml`.
wireloom: 1
name: describe
help: Draft a graph from a description, or change one. It is what "Describe a graph" runs.
inputs:
  request: {type: text, default: Write a haiku about a season and save it to haiku.txt.}
  graph: {type: json, default: null, help: "The graph to change, as data."}
  folder: {type: file, default: null, help: Where that graph's paths start.}
  model: {type: text, default: "", help: Leave it empty for your default model.}
  temperature: {type: float, default: 0, help: Raise it for another draft of the same request.}
nodes:
  brief:
    type: draft_brief
    from: {request: inputs.request, graph: inputs.graph, folder: inputs.folder}
    with:
      instructions: |
        Turn the request into the fewest steps that do all of it, as JSON.
        An llm's input and any {name} is an earlier step's id, or else something that the user gives.
        A step that gets a list runs once for each item. The types of step:
      # Left free, a small model writes Python for what only a model can do.
      only_for:
        proc: >-
          python proc code script function program count calculate compute sum total average add
          multiply divide length sort reverse uppercase lowercase duplicates random date
      examples:
        - request: Ask a model to explain a term to a child
          steps:
            - {id: explanation, type: llm, prompt: Explain this term to a child., input: [term]}
        - request: List the decisions in minutes.txt and save them as decisions.md
          steps:
            - {id: minutes, type: read, path: minutes.txt}
            - {id: decisions, type: llm, prompt: List the decisions., input: [minutes]}
            - {id: save, type: write, path: decisions.md, content: "{decisions}"}
        - request: Ask me which team I support, invent a mascot for it, then make an image of that
          steps:
            - {id: team, type: ask, prompt: "Which team do you support?"}
            - {id: mascot, type: llm, prompt: Invent a mascot for this team., input: [team]}
            - {id: picture, type: image, prompt: "{mascot}"}
        - request: Decide if a ticket is a bug or a wish, and thank the sender only for a wish
          steps:
            - {id: kind, type: classify, text: "{ticket}", choices: [bug, wish]}
            - {id: thanks, type: llm, prompt: Thank the sender., input: [ticket], when: kind=wish}
        - request: For each of my guests write a greeting, and put them all together
          steps:
            - {id: guest, type: split, text: "{guests}"}
            - {id: greeting, type: llm, prompt: Write a greeting for this guest., input: [guest]}
            - {id: all, type: join, parts: "{greeting}"}
        - request: Fetch https://example.org/news and count its lines in Python
          steps:
            - {id: page, type: http, url: "https://example.org/news"}
            - id: count
              type: proc
              code: "def count(text):\n    return len(text.splitlines())"
              input: "{page}"
        - request: Grade every paper in the folder homework
          steps:
            - {id: file, type: list_files, folder: homework}
            - {id: paper, type: read, path: "{file}"}
            - {id: grade, type: llm, prompt: Grade this paper., input: [paper]}
        - request: A buyer and a seller haggle over an item
          steps:
            - {id: buyer, type: llm, system: You are a buyer., input: []}
            - {id: seller, type: llm, system: You are a seller., input: []}
            - {id: talk, type: chat, speakers: [buyer, seller], prompt: "{item}"}
        - request: Draft a toast for an occasion, find its flaws, and fix them
          steps:
            - {id: toast, type: llm, prompt: Draft a toast for this occasion., input: [occasion]}
            - {id: flaws, type: llm, prompt: Find the flaws in this toast., input: [toast]}
            - {id: fixed, type: llm, prompt: Fix the flaws in this toast., input: [toast, flaws]}
        - graph: [{id: riddle, type: llm, prompt: Write a riddle., input: [thing]}]
          request: Make it rhyme
          steps:
            - {id: riddle, type: llm, prompt: Write a rhyming riddle., input: [thing]}
          remove: []
        - graph:
            - {id: plan, type: llm, prompt: Plan a day in this town., input: [town]}
            - {id: map, type: image, prompt: "{plan}"}
          request: Drop the picture
          steps: []
          remove: [map]
        - graph: [{id: menu, type: llm, prompt: Suggest a menu., input: [event]}]
          request: Then estimate its cost
          steps:
            - {id: cost, type: llm, prompt: Estimate the cost of this menu., input: [menu]}
          remove: []
  # The model's reply is held to the schema. What `check` then finds goes back to it.
  draft:
    type: agents.attempt
    repeat: {max: 3, until: ok, or_last: true}
    carry: {messages: said, prompt: repair}
    from:
      request: inputs.request
      prompt: brief.prompt
      messages: brief.messages
      schema: brief.schema
      graph: inputs.graph
      folder: inputs.folder
      model: inputs.model
      temperature: inputs.temperature
outputs:
  graph: draft.graph
  faults: draft.faults
agents:
  attempt:
    inputs:
      request: {type: text}
      prompt: {type: text}
      messages: {type: messages}
      schema: {type: json}
      graph: {type: json}
      folder: {type: file}
      model: {type: text}
      temperature: {type: float}
    nodes:
      write:
        type: llm
        with: {max_tokens: 700, repairs: 1, show_schema: false}
        from:
          prompt: inputs.prompt
          messages: inputs.messages
          schema: inputs.schema
          model: inputs.model
          temperature: inputs.temperature
      check:
        type: draft_graph
        from: {reply: write.data, request: inputs.request, graph: inputs.graph, folder: inputs.folder}
      repair:
        type: template
        with: {template: "That has faults:\n{{faults}}\nWrite all of it again, without them."}
        from: {faults: check.faults}
    outputs:
      graph: check.graph
      faults: check.faults
      ok: check.ok
      said: write.messages
      repair: repair.text
