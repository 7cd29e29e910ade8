#!/usr/bin/env bash
# Samples the bundled corpus and calibration text afresh: data/build.sh WORK_FOLDER. Run it again to carry on.
set -euo pipefail
work=$(realpath "$1")
mkdir -p "$work"
cd "$(dirname "$0")/.."

sample() { # ROUND MODEL TEMPERATURE [EARLIER REPLIES...]
    [[ -f "$work/$1.jsonl" && ! -d "$work/$1.jsonl.resume" ]] && return
    python -m data.rounds "$1" "${@:4}" >"$work/$1-prompts.jsonl"
    python -m degentui corpus generate "$work/$1-prompts.jsonl" -o "$work/$1.jsonl" \
        --model "HuggingFaceTB/SmolLM2-$2-Instruct" --temperature "$3" --max-tokens 768
}

sample greedy 360M 0
sample warm 360M 0.7
sample small 135M 0.2
sample follow-ups 360M 0.2 "$work"/{greedy,warm}.jsonl
python -m data.written | cat "$work"/{greedy,warm,small,follow-ups}.jsonl - | gzip -9n >probes/corpus.jsonl.gz

sample pool 135M 0.5
python -m data.calibration probes/calibration probes/corpus.jsonl.gz "$work/pool.jsonl"
