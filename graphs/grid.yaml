# Needs an image back end: a Stable Diffusion server, or `wireloom install images`.
wireloom: 1
name: grid
help: Paint each prompt at each guidance value, and lay the pictures out on one labelled sheet.
inputs:
  prompts:
    type: list of text
    default:
      - a lighthouse in a storm, oil painting
      - a fox in the snow, woodcut
      - a greenhouse at night, photograph
    help: One row for each.
  guidance: {type: list of float, default: [3, 7, 12], help: One column for each.}
  seed: {type: int, default: 1, help: "All pictures share it, so only prompt and guidance differ."}
nodes:
  paint:
    type: image
    grid: [prompt, guidance]
    from: {prompt: inputs.prompts, guidance: inputs.guidance, seed: inputs.seed}
  sheet:
    type: contact_sheet
    with: {title: Prompts by guidance}
    from: {images: paint.image, rows: inputs.prompts, columns: inputs.guidance}
outputs:
  sheet: sheet.image
