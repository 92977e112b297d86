# Press Run. With no Ollama, a small model is downloaded once and runs on this machine.
wireloom: 1
name: starter
help: Ask a model a question, then count the words of its answer in Python.
inputs:
  question: {type: text, default: "Why do cats purr?", help: Ask anything.}
nodes:
  # {{question}} in the prompt adds an input of that name, which `from` wires.
  reply:
    type: llm
    with:
      prompt: "{{question}} Answer in one friendly sentence."
      max_tokens: 1000  # leaves a reasoning model room to think
    from: {question: inputs.question}
  # A proc is a plain Python function. Its parameters are its inputs.
  count:
    type: proc
    code: |
      def count(text: str) -> int:
          return len(text.split())
    from: {text: reply.text}
outputs:
  answer: reply.text
  words: count.result
layout: {inputs.question: [0, 90], reply: [230, 90], count: [510, 190], outputs.answer: [510, 0], outputs.words: [790, 190]}
