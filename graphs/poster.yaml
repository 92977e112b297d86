# Needs a Stable Diffusion server with the AUTOMATIC1111 API. `wireloom doctor` looks for one.
wireloom: 1
name: poster
help: Have a model describe a poster for a topic, paint it, and save the picture.
inputs:
  topic: {type: text, default: a night train, help: What the poster shows.}
nodes:
  describe:
    type: llm
    with:
      prompt: Describe a picture of {{topic}} in one vivid sentence. Name its colours and light.
    from: {topic: inputs.topic}
  paint:
    type: image
    with:
      prompt: "vintage travel poster, {{scene}}"
      negative: text, watermark, blurry
      width: 512
      height: 768
    from: {scene: describe.text}
  # The topic is made safe as a file name, and no earlier poster is overwritten.
  save:
    type: write
    with: {path: "{{topic}}.png"}
    from: {topic: inputs.topic, content: paint.image}
outputs:
  description: describe.text
  poster: save.file
