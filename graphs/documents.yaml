# Retrieval: only new or changed passages are embedded, so a second run is quick.
wireloom: 1
name: documents
help: Answer a question from a folder of documents, and cite the passages that the answer rests on.
inputs:
  question: {type: text, default: "How many days of holiday do I get?"}
  folder: {type: file, default: handbook, help: "Text, Markdown, HTML, PDF and Word files."}
  model: {type: text, default: "", help: Leave it empty for your default model.}
nodes:
  find:
    type: search
    from: {query: inputs.question, documents: inputs.folder}
  reply:
    type: cited_answer
    from: {question: inputs.question, passages: find.passages, model: inputs.model}
outputs:
  answer: reply.text
  citations: reply.citations
