# Fills a man page's template: a line @NAME@ becomes what a second script has added to that part.

function add(name, line)
{
	part[name] = part[name] line "\n"
}

function escaped(text)
{
	gsub(/\\/, "&e", text)
	gsub(/-/, "\\-", text)
	return text ~ /^[.']/ ? "\\&" text : text
}

# Puts each match of a pattern in a font.
function styled(text, pattern, font,    done)
{
	while (match(text, pattern)) {
		done = done substr(text, 1, RSTART - 1) "\\f[" font "]" substr(text, RSTART, RLENGTH) "\\f[]"
		text = substr(text, RSTART + RLENGTH)
	}
	return done text
}

template && /^@[A-Z]+@$/ {
	gsub(/@/, "")
	if (!($0 in part)) {
		print FILENAME ": nothing was found to put in for @" $0 "@" > "/dev/stderr"
		exit 1
	}
	printf "%s", part[$0]
	next
}

template {
	sub(/@VERSION@/, version)
	print
	next
}
