# A chat in a chat: the critic is an agent, and in its turn it consults three reviewers.
wireloom: 1
name: critique
help: A writer drafts a post, a critic consults three reviewers, and the writer revises it.
inputs:
  topic: {type: text, default: why a bakery should sell day-old bread, help: What the post is about.}
  model: {type: text, default: "", help: Leave it empty for your default model.}
nodes:
  writer:
    type: llm
    with:
      system: >-
        You write blog posts of under 100 words. When you get notes, rewrite your post as they
        say. Reply with the post alone.
      max_tokens: 400
    from: {model: inputs.model}
  critic:
    type: agents.critic
    from: {model: inputs.model}
  session:
    type: chat
    with:
      prompt: "Write a blog post on {{topic}}."
      max_turns: 3
    from: {topic: inputs.topic, speakers: [writer.call, critic.call]}
outputs:
  post: session.text
  notes: critic.text
agents:
  critic:
    help: Has three reviewers read a text, and sums up their advice.
    inputs:
      prompt: {type: text, help: The text to review.}
      model: {type: text, default: ""}
    nodes:
      style:
        type: llm
        with:
          system: You are an editor. You give advice, and never rewrite.
          prompt: In one sentence, how could this post be clearer?
          max_tokens: 200
        from: {model: inputs.model}
      search:
        type: llm
        with:
          system: You know how people search the web. You give advice, and never rewrite.
          prompt: In one sentence, which words would help people find this post?
          max_tokens: 200
        from: {model: inputs.model}
      legal:
        type: llm
        with:
          system: You are a lawyer. You give advice, and never rewrite.
          prompt: In one sentence, which claim in this post needs more care?
          max_tokens: 200
        from: {model: inputs.model}
      panel:
        type: chat
        with:
          prompt: "Review this post.\n\n{{post}}"
          max_turns: 3
          summary_prompt: List the reviewers' advice as three short notes to the writer.
        from: {post: inputs.prompt, speakers: [style.call, search.call, legal.call]}
    outputs:
      text: panel.summary
