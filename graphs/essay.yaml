# A chain: each step gets what the steps before it wrote.
wireloom: 1
name: essay
help: Write a short essay in four steps, which outline, draft, criticise and revise it.
inputs:
  topic: {type: text, default: why towns should plant more trees, help: What the essay is about.}
  model: {type: text, default: "", help: Leave it empty for your default model.}
nodes:
  outline:
    type: llm
    with:
      prompt: "List three points for a short essay on {{topic}}. Give each one line."
    from: {topic: inputs.topic, model: inputs.model}
  draft:
    type: llm
    with:
      prompt: |
        Write an essay of about 200 words on {{topic}}. Make these points:

        {{points}}
    from: {topic: inputs.topic, points: outline.text, model: inputs.model}
  critique:
    type: llm
    with:
      system: You are a demanding editor.
      prompt: |
        {{draft}}

        Name the two changes that would most improve this essay. Do not rewrite it.
    from: {draft: draft.text, model: inputs.model}
  revise:
    type: llm
    with:
      prompt: |
        An essay:

        {{draft}}

        An editor's notes on it:

        {{notes}}

        Rewrite the essay as the notes suggest. Reply with the essay alone.
    from: {draft: draft.text, notes: critique.text, model: inputs.model}
outputs:
  essay: revise.text
