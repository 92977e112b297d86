# Any graph is a node in another: its inputs and outputs are the node's ports.
wireloom: 1
name: article
help: Use the essay example as one node, add a headline, and save the result as a web page.
inputs:
  topic: {type: text, default: the pleasures of slow travel, help: What the article is about.}
nodes:
  essay:
    type: ./essay.yaml
    from: {topic: inputs.topic}
  headline:
    type: llm
    with:
      prompt: |
        {{essay}}

        Write a headline of at most eight words for this essay. Reply with the headline alone.
    from: {essay: essay.essay}
  # Markdown that is written to an .html file becomes a finished page.
  page:
    type: write
    with:
      path: "{{topic}}.html"
      content: |
        # {{headline}}

        {{essay}}
    from: {topic: inputs.topic, headline: headline.text, essay: essay.essay}
outputs:
  headline: headline.text
  page: page.file
