# Needs a Stable Diffusion server with the AUTOMATIC1111 API. `wireloom doctor` looks for one.
wireloom: 1
name: book
help: Write a story whose chapters each know the ones before, illustrate it, and bind it as a page.
inputs:
  title: {type: text, default: The Lighthouse Fox}
  idea:
    type: text
    default: a fox keeps a lighthouse burning through the worst storm in a century
    help: What happens in the story.
  chapters: {type: int, default: 3, help: How many to write.}
nodes:
  count:
    type: range
    from: {end: inputs.chapters}
  # `each` runs once per number. `carry` hands each chapter the conversation so far.
  chapter:
    type: llm
    each: [number]
    carry: {messages: messages}
    with:
      system: You are writing a story for children, in which {{idea}}.
      prompt: Write chapter {{number}} of {{total}}, in about 150 words. Give it no heading.
    from: {number: count.numbers, total: inputs.chapters, idea: inputs.idea}
  scene:
    type: llm
    each: [chapter]
    with:
      prompt: |
        {{chapter}}

        Describe one moment of this chapter as a picture, in one sentence.
    from: {chapter: chapter.text}
  paint:
    type: image
    each: [scene]
    with:
      prompt: "storybook watercolour, {{scene}}"
      negative: text, watermark
      width: 768
      height: 512
    from: {scene: scene.text}
  heading:
    type: template
    each: [number]
    with: {template: "## Chapter {{number}}"}
    from: {number: count.numbers}
  # Heading, picture, text, heading, picture, text, and so on.
  pages:
    type: interleave
    from: {lists: [heading.text, paint.image, chapter.text]}
  # The pictures are inside the file, so it can be sent as it is.
  bind:
    type: write
    with:
      path: "{{title}}.html"
      content: |
        # {{title}}

        {{pages}}
    from: {title: inputs.title, pages: pages.items}
outputs:
  book: bind.file
