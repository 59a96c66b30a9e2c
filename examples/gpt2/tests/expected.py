"""Writes expected.json: what `transformers` makes of a prompt in f32, choosing the most likely token each time."""

import json
import pathlib

import transformers

MODEL, PROMPT, TOKENS, SPACING = "distilbert/distilgpt2", "The meaning of life is", 16, 1571

tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
prompt = tokenizer(PROMPT, return_tensors="pt").input_ids
made = model.generate(prompt, max_new_tokens=TOKENS, do_sample=False, output_logits=True, return_dict_in_generate=True)
steps = [
    {"token": row.argmax().item(), "greatest": round(row.max().item(), 4), "logits": [round(x, 4) for x in row[::SPACING].tolist()]}
    for (row,) in made.logits
]
head = {
    "transformers": transformers.__version__,
    "model": MODEL,
    "prompt": PROMPT,
    "prompt_tokens": prompt[0].tolist(),
    "text": tokenizer.decode(made.sequences[0]),
    "spacing": SPACING,
}
lines = ",\n".join(map(json.dumps, steps))
pathlib.Path(__file__).with_suffix(".json").write_text(f'{json.dumps(head)[:-1]}, "steps": [\n{lines}\n]}}\n')
