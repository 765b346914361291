# Bash's completion of pt-record and pt-report. It asks the tool for its options, groups and views.

# What --help shows after an option: " FILE", "[=GROUPS]", or nothing.
_ptprv_placeholder() {
	local pattern=$'\n'"( {6}|  -., |  )$1(, --[a-z-]+)?( [^ "$'\n'"]+|\[[^ ]+\])"

	[[ $1 =~ ^-[a-zA-Z-]+$ && $help =~ $pattern ]] && echo "${BASH_REMATCH[3]}"
}

# Whether the word at this index is the value of the option before it.
_ptprv_is_value() {
	[[ ${COMP_WORDS[$1]} == [=:] || ${COMP_WORDS[$1 - 1]} == [=:] ||
		$(_ptprv_placeholder "${COMP_WORDS[$1 - 1]}") == ' '* ]]
}

_ptprv_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

# Completes the last item of a list with commas, which may have a minus before it.
_ptprv_offer_item() {
	local before=${word%"${word##*,}"}

	[[ $word == "$before"-* ]] && before+=-
	word=${word#"$before"} _ptprv_offer -P "$before" -W "$1"
}

_ptprv_offer_value() {
	local placeholder

	placeholder=$(_ptprv_placeholder "$1")
	placeholder=${placeholder//[][ =]/}
	case $1:$placeholder in
	--views:*) _ptprv_offer_item "$("$tool" --list-views | cut -d ' ' -f 1)" ;;
	*:GROUPS) _ptprv_offer_item "$(sed -n '/^Groups:/,$s/^  \([^ ]*\).*/\1/p' <<<"$help")" ;;
	*:DIR) compopt -o dirnames ;;
	*:FILE | *:INPUT | *:PATH | *:FROM) compopt -o default ;;
	*:[[:lower:]]*) _ptprv_offer -W "${placeholder//|/ }" ;;
	esac 2>/dev/null
}

# The index of the first word that is neither an option nor its value, if the cursor is that far.
_ptprv_operand() {
	local i

	for ((i = 1; i <= COMP_CWORD; i++)); do
		_ptprv_is_value $i && continue
		if [[ ${COMP_WORDS[i]} != -* || ${COMP_WORDS[i - 1]} == -- ]]; then
			echo $i
			return
		fi
	done
}

# The recorded command has its own completion, if the package bash-completion is there to find it.
_ptprv_offer_command() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	else
		compopt -o default 2>/dev/null
		(($1 < COMP_CWORD)) || [[ $word == */* ]] || _ptprv_offer -c
	fi
}

_ptprv() {
	local tool=${1/#\~/$HOME} word=$2 at=$((COMP_CWORD - 1)) help command

	COMPREPLY=()
	help=$("$tool" --help 2>/dev/null) || return
	[[ $tool == *pt-record ]] && command=$(_ptprv_operand)
	if [[ ${command-} ]]; then
		_ptprv_offer_command "$command"
	elif _ptprv_is_value "$COMP_CWORD"; then
		# Bash makes three words of --views=states.
		[[ ${COMP_WORDS[at]} == = ]] && at=$((at - 1))
		_ptprv_offer_value "${COMP_WORDS[at]}"
	elif [[ $word == -* ]]; then
		_ptprv_offer -W "$(sed -En 's/^  (-., | {4})(--[a-z-]+).*/\2/p' <<<"$help")"
	else
		compopt -o default 2>/dev/null
	fi
}

complete -F _ptprv pt-record pt-report pt-report-mpi
