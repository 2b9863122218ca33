#!/usr/bin/env bash
# Rebuild the bundled models: recipes/build.sh DATA_FOLDER WORK_FOLDER. It wants a GPU. Run it again to resume.
set -euo pipefail
data=$1 work=$2
recipes=$(dirname "$0")
bundled=$recipes/../src/ytlean/models/bundled
corpus=$work/corpus.parquet
mkdir -p "$work/checkpoints"

python "$recipes/languages.py" --data "$data"
python "$recipes/corpus.py" --data "$data" -o "$corpus"

teachers=()
teach() {
  local table=$work/${1##*/}.parquet
  python "$recipes/teach.py" "$corpus" "$1" --learning-rate "$2" --checkpoints "$work/checkpoints" -o "$table"
  teachers+=(--teacher "$table")
}
teach answerdotai/ModernBERT-large 6e-5
teach sentence-transformers/all-mpnet-base-v2 1e-4
teach FacebookAI/roberta-large 3.5e-5

student() {
  ytlean train "$corpus" --recipe "$1" -o "$bundled/$1" "${teachers[@]}" "${@:2}" \
    --context channel_title --credits "$recipes/credits.md" --checkpoints "$work/checkpoints"
}
student fast
student default --epochs 4 --batch-size 2048 --learning-rate 1e-3
