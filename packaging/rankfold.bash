# Bash completion for rankfold. Commands and options come from its --help.
# shellcheck shell=bash

_rankfold() {
    local program=$1 word=$2 previous=$3 choices
    if ((COMP_CWORD == 1)); then
        choices=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  .\{4\}\(--[a-z-]*\).*/\1/p')
    else
        case $previous in
        --format) choices="csv tsv jsonl parquet table excel" ;;
        --compression) choices="snappy zstd gzip lz4 none" ;;
        --merge) choices="auto reduce exchange" ;;
        new) choices="aggregate scalar table" ;;
        bench) choices="merge" ;;
        *) return ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _rankfold rankfold
