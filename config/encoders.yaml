# The scoreboard's rows that need a pretrained encoder: `make scoreboard-encoders`.
results: results/encoders
scoreboard: {splits: [semeval_split, goemotions_split], cross_validated: []}
method_definitions:
  joint: &finetuned
    parameters: {encoder: sentence-transformers/all-MiniLM-L6-v2, finetune: true}
  joint_independent: *finetuned
