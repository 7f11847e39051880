#!/bin/sh
# The benchmark and `generate` against a real model, which the environment names:
#
#     python scripts/local_model.py --size 135M -- benchmarks/local_curation.sh sample|generate DIR
set -eu
case $1 in
sample)
    exec sim2real run milk-for-dad booster-reminders sell-the-lambs release-the-no-shows reimburse-the-coaches \
        --protocol json --max-steps 1 --max-tokens 200 --no-evaluate --jobs 1 --out "$2"
    ;;
generate)
    sim2real generate names Gardening --count 2 --max-tokens 150 --jobs 1 --out "$2"
    sim2real generate cases Terminal Trolleydrop --count 1 --max-tokens 350 --jobs 1 --out "$2"
    sim2real generate toolkits --max-tokens 500 --jobs 1 --out "$2"
    ;;
esac
