# Needs a model that can see, such as `ollama pull gemma3`.
wireloom: 1
name: captions
help: Caption every picture in a folder into a CSV file, which also says which failed and why.
inputs:
  folder: {type: file, default: photos, help: "The pictures. One of the samples is corrupt."}
  model: {type: text, default: "", help: A vision model. Leave it empty for your default model.}
nodes:
  photos:
    type: list_files
    with: {pattern: "*.jpg, *.jpeg, *.png, *.webp, *.heic"}
    from: {folder: inputs.folder}
  names:
    type: file_name
    each: [path]
    from: {path: photos.files}
  # A file that cannot be read is skipped, and the output `error` says why.
  open:
    type: read_image
    each: [path]
    on_error: skip
    from: {path: photos.files}
  # A skipped item keeps its place in the list, so captions stay beside their files.
  caption:
    type: llm
    each: [images]
    with: {prompt: Describe this picture in one sentence., temperature: 0}
    from: {images: open.image, model: inputs.model}
  rows:
    type: table
    with: {names: [file, caption, error]}
    from: {columns: [names.name, caption.text, open.error]}
  save:
    type: write
    with: {path: captions.csv}
    from: {content: rows.rows}
outputs:
  table: save.file
