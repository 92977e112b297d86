# Three chats with a person. Each one's summary is carried into the last.
wireloom: 1
name: onboarding
help: Welcome a new reader in three chats, and show each chat's summary and cost.
inputs:
  model: {type: text, default: "", help: Leave it empty for your default model.}
nodes:
  reader:
    type: ask
  greeter:
    type: llm
    with:
      system: You welcome new readers. Greet the reader by name, and ask where they live.
      prompt: Greet me by my name and ask me where I live, in one short sentence.
      max_tokens: 60
    from: {model: inputs.model}
  surveyor:
    type: llm
    with:
      system: You find out what readers like to read about.
      prompt: Thank me for naming that topic, in one short sentence.
      max_tokens: 60
    from: {model: inputs.model}
  storyteller:
    type: llm
    with:
      system: You tell readers curious facts. Use their name and their town. Be brief.
      max_tokens: 200
    from: {model: inputs.model}
  who:
    type: chat
    with:
      prompt: Welcome! What is your name?
      max_turns: 3
      summary_prompt: Give the name of the reader, and the place where the reader lives.
      schema: {name: text, location: text}
    from: {speakers: [reader.call, greeter.call]}
  what:
    type: chat
    after: [who]
    with:
      prompt: Which topic would you like to read about?
      max_turns: 2
      summary_prompt: Give the topic that the reader named.
      schema: {topic: text}
    from: {speakers: [reader.call, surveyor.call]}
  fact:
    type: chat
    with:
      prompt: Tell this reader one curious fact about their topic.
      max_turns: 3
      stop: [bye, Bye]
    from:
      speakers: [storyteller.call, reader.call]
      carryover: [who.summary, what.summary]
  report:
    type: template
    each: [chat, summary, calls, read, written, cost]
    with:
      chat: [Who, What, Fact]
      template: |-
        {{chat}}: {{summary}}
        Model calls: {{calls}}. Tokens: {{read}} in, {{written}} out. Cost: {{cost}}.
    from:
      summary: [who.summary, what.summary, fact.summary]
      calls: [who.usage.calls, what.usage.calls, fact.usage.calls]
      read: [who.usage.input_tokens, what.usage.input_tokens, fact.usage.input_tokens]
      written: [who.usage.output_tokens, what.usage.output_tokens, fact.usage.output_tokens]
      cost: [who.usage.cost, what.usage.cost, fact.usage.cost]
outputs:
  reader: who.data
  report: report.text
