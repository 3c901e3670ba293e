# shellcheck shell=bash
# Completes splatkiln's subcommands, options and their words. It learns them from --help.

_splatkiln() {
  local program=${1/#\~/$HOME} word=$2 before=$3 first=${COMP_WORDS[1]:-} help own subcommands words
  help=$("$program" --help 2>/dev/null) || return
  subcommands=$(sed -n '/^Subcommands/,/^$/s/^  \([a-z]\+\) .*/\1/p' <<<"$help")
  own=$help
  if grep -qxF -- "$first" <<<"$subcommands"; then own=$("$program" "$first" --help); fi
  if [[ $word == -* ]]; then
    words=$(grep -oE -- '--[a-z][a-z0-9-]*' <<<"$own" | sort -u)
  elif [[ $before == --* && $own$help =~ "$before "\[?([a-z]+(\|[a-z]+)+) ]]; then
    words=${BASH_REMATCH[1]//|/ }
  elif ((COMP_CWORD == 1)); then
    words=$subcommands
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word")
  # The first word may also be a scene. Later, bash offers files where nothing else fits.
  if ((COMP_CWORD == 1 && ${#COMPREPLY[@]} > 0)); then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
  fi
}

complete -o default -F _splatkiln splatkiln
