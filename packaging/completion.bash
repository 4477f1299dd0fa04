# Bash completion for luacpi. It asks luacpi's own help for commands, scripts and options.
# shellcheck shell=bash

# usage: _luacpi_offer COMPGEN-OPTION...
_luacpi_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current")
}

_luacpi_commands() {
    "$luacpi" help | sed -n '/^Options/q; s/^  luacpi \([a-z-]*\).*/\1/p'
}

_luacpi_scripts() {
    "$luacpi" list scripts | cut -d' ' -f1
}

# The option lines of the last script that was named, then those of the command. Only a built-in
# script is asked, since loading another would run its code.
_luacpi_option_lines() {
    local word script='' scripts
    scripts=$(_luacpi_scripts)
    for word in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
        [[ $'\n'$scripts$'\n' != *$'\n'"${word%.lua}.lua"$'\n'* ]] || script=$word
    done
    [[ ${COMP_WORDS[1]} == record ]] || "$luacpi" help "${script:-report.lua}"
    "$luacpi" help "${COMP_WORDS[1]}"
} 2>/dev/null

# usage: _luacpi_value OPTION-LINE
_luacpi_value() {
    local choices=': ([a-z, ]+ or [a-z]+)( \(.*)?$' list=' ([a-z]+(,[a-z]+)+)'
    if [[ $1 =~ $list ]]; then
        local before=${current%"${current##*,}"}
        current=${current##*,} _luacpi_offer -P "$before" -W "${BASH_REMATCH[1]//,/ }"
    elif [[ $1 =~ $choices ]]; then
        local names=${BASH_REMATCH[1]/ or / }
        _luacpi_offer -W "${names//,/}"
    elif [[ $1 == *' --event '* ]]; then
        _luacpi_offer -W "$("$luacpi" list events 2>/dev/null | grep -oE '^ *[[:alnum:]:_.-]+')"
    else
        compopt -o default 2>/dev/null
    fi
}

_luacpi_options_and_scripts() {
    local lines line previous=${COMP_WORDS[COMP_CWORD - 1]}
    if [[ $current == = ]]; then
        current=''
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    lines=$(_luacpi_option_lines | grep -E '^ +-')
    while read -r line; do
        if [[ $line =~ ^(-.,\ )?(--[^ ]+)\ [^\ ] ]] &&
            [[ $previous == "${BASH_REMATCH[2]}" || "$previous, " == "${BASH_REMATCH[1]}" ]]; then
            _luacpi_value " $line"
            return
        fi
    done <<<"$lines"
    if [[ $current == -* || ${COMP_WORDS[1]} == record ]]; then
        _luacpi_offer -W "$(sed -E 's/^ +(-., )?([^ ]+).*/\2/' <<<"$lines")"
    else
        _luacpi_offer -W "$(_luacpi_scripts)"
        compopt -o default 2>/dev/null
    fi
}

_luacpi() {
    local luacpi=${COMP_WORDS[0]/#\~/$HOME} current=${COMP_WORDS[COMP_CWORD]} index
    COMPREPLY=()
    for ((index = 2; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} == -- ]] || continue
        ((index + 1 < COMP_CWORD)) || [[ $current == */* ]] || _luacpi_offer -c
        compopt -o default 2>/dev/null
        return 0
    done
    case $COMP_CWORD:${COMP_WORDS[1]} in
    1:*) _luacpi_offer -W "$(_luacpi_commands)" ;;
    2:help) _luacpi_offer -W "$(_luacpi_commands) $(_luacpi_scripts)" ;;
    2:list) _luacpi_offer -W 'scripts events' ;;
    *:run | *:record | *:report) _luacpi_options_and_scripts ;;
    esac
    return 0
}

complete -F _luacpi luacpi
