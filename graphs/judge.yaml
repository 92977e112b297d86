# Needs an image back end, and a vision model on Ollama, such as gemma3. If both are on one GPU,
# give their connections the same device, and they take turns.
wireloom: 1
name: judge
help: Paint a picture, have a vision model judge it, and rewrite the prompt until it passes.
inputs:
  wish: {type: text, default: a red bicycle against a blue door, help: What it must show.}
  model: {type: text, default: "", help: A vision model. Leave it empty for one that you have.}
nodes:
  refine:
    type: agents.attempt
    # Each round paints the prompt that the round before it wrote.
    repeat: {max: 4, until: passed, or_last: true}
    carry: {prompt: next_prompt}
    from: {wish: inputs.wish, prompt: inputs.wish, model: inputs.model}
outputs:
  picture: refine.picture
  passed: refine.passed
  verdict: refine.verdict
  rounds: refine.rounds
agents:
  attempt:
    help: Paint a prompt, and judge the picture against the wish.
    inputs:
      wish: {type: text}
      prompt: {type: text}
      model: {type: text}
    nodes:
      paint:
        type: image
        with: {negative: "text, watermark, blurry"}
        from: {prompt: inputs.prompt}
      judge:
        type: llm
        with:
          prompt: |
            This picture should show: {{wish}}
            It was painted from this prompt: {{tried}}

            Say in one sentence what is right or missing. It passes only if it shows all that it
            should. Then write a better prompt for an image model, in under 50 words.
          schema: {verdict: text, passed: bool, next_prompt: text}
        from: {images: paint.image, wish: inputs.wish, tried: inputs.prompt, model: inputs.model}
    outputs:
      picture: paint.image
      passed: judge.data.passed
      verdict: judge.data.verdict
      next_prompt: judge.data.next_prompt
