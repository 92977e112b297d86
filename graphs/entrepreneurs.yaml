# Agents that write agents. All that the model writes runs in the sandbox.
# In the editor, the Agents tab under the canvas shows them appear and talk.
wireloom: 1
name: entrepreneurs
help: A creator writes entrepreneurs from a template. Each gives a business idea, and may have a peer refine it.
inputs:
  count: {type: int, default: 5, help: How many entrepreneurs to create.}
  template:
    type: text
    help: The agent that the creator starts from.
    default: |
      CHARACTER = "an optimist who likes risk and gets bored quickly"
      SECTORS = ["health", "education"]
      ASK_PEER = 0.5

      import random

      def respond(prompt: str) -> str:
          role = f"You are {NAME}, {CHARACTER}. You work in {random.choice(SECTORS)}."
          idea = think(prompt, role)
          if peers() and random.random() < ASK_PEER:
              idea = send(random.choice(peers()), "Improve this business idea: " + idea)
          return idea
  model: {type: text, default: "", help: Leave it empty for your default model.}
nodes:
  numbers:
    type: range
    from: {end: inputs.count}
  invent:
    type: llm
    with:
      prompt: Invent an unusual entrepreneur, number {{number}} in a varied cast.
      temperature: 1
      schema:
        type: object
        properties:
          name: {type: string, minLength: 2, maxLength: 30, description: a person's name}
          personality: {type: string, minLength: 5, maxLength: 120, description: in a few words}
          sectors: {type: array, items: {type: string, minLength: 3, maxLength: 30}, minItems: 1, maxItems: 3}
          chance_of_asking_a_peer: {enum: [0.2, 0.35, 0.5, 0.65, 0.8]}
        required: [name, personality, sectors, chance_of_asking_a_peer]
    from: {model: inputs.model}
  rewrite:
    type: llm
    with:
      system: You edit Python. Reply with the function respond alone, with no comments or explanation.
      prompt: |
        ```python
        {{source}}
        ```
        Rewrite respond to suit this CHARACTER. You may change its wording and its logic a little.
        It must still call think and return the idea. {{fault}}
      max_tokens: 300
    from: {model: inputs.model}
  # The one tool that the entrepreneurs get.
  think:
    type: llm
    expose: [prompt, system]
    with: {max_tokens: 200}
    from: {model: inputs.model}
  bring_to_life:
    type: spawn
    with: {trial: Give me a business idea., max_hops: 2}
    from: {tools: [think.call]}
  creator:
    type: sandbox
    each: [number]
    code: |
      import re

      def create(number: int, template: str) -> dict:
          who = invent.outputs(number)["data"]
          source = template
          for name, value in [
              ("CHARACTER", who["personality"]),
              ("SECTORS", who["sectors"]),
              ("ASK_PEER", who["chance_of_asking_a_peer"]),
          ]:
              for line in re.findall(f"(?m)^{name} = .*", template):
                  source = source.replace(line, f"{name} = {value!r}")
          head, fault = source[: source.rindex("def respond")], ""
          for attempt in range(3):
              logic = re.search(r"def respond.*(\n([ \t].*)?)*", rewrite(source=source, fault=fault))
              try:
                  return bring_to_life.outputs(who["name"], head + (logic[0] if logic else ""))
              except RuntimeError as error:
                  fault = f"Your last try failed: {error}"
                  print(fault)
          print(f"{who['name']} keeps the template's logic.")
          return bring_to_life.outputs(who["name"], source)
    from:
      number: numbers.numbers
      template: inputs.template
      tools: [invent.call, rewrite.call, bring_to_life.call]
  pitch:
    type: send
    each: [to]
    on_error: skip
    with: {message: "Give me one new business idea, in two sentences."}
    from: {to: creator.result.agent}
  save:
    type: write
    each: [name, content]
    with: {path: "ideas/{{name}}.md"}
    from: {name: creator.result.name, content: pitch.text}
outputs:
  names: creator.result.name
  ideas: pitch.text
  files: save.file
