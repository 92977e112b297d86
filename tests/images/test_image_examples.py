import json

import wireloom


def test_the_grid_paints_every_combination_on_one_sheet(a1111):
    sheet = wireloom.load("grid").run(prompts=["a cat", "a dog"])["sheet"]
    painted = {(job["prompt"], job["cfg_scale"], job["seed"]) for job in a1111.jobs}
    assert painted == {(prompt, g, 1) for prompt in ("a cat", "a dog") for g in (3, 7, 12)}
    assert [side // 384 for side in sheet.size] == [3, 2]


def test_the_judge_rewrites_the_prompt_until_the_picture_passes(a1111, ollama):
    ollama.install("eyes", capabilities=("completion", "vision"))
    for passed, prompt in ((False, "a redder bicycle"), (True, "unused")):
        ollama.say(json.dumps({"verdict": "Seen.", "passed": passed, "next_prompt": prompt}))
    made = wireloom.load("judge").run(wish="a red bicycle")
    assert [job["prompt"] for job in a1111.jobs] == ["a red bicycle", "a redder bicycle"]
    assert (made["passed"], made["rounds"]) == (True, 2)
    assert made["picture"].to_pil().info["parameters"].startswith("a redder bicycle\n")
    assert len({chat["messages"][-1]["images"][0] for chat in ollama.chats}) == 2
