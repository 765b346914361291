# Reads a tool's --help into the parts SYNOPSIS, OPTIONS and GROUPS of page.awk.

function with_placeholders(text)
{
	return styled(escaped(text), "[A-Z][A-Z]+", "I")
}

# A term, and after two spaces what is said of it.
function add_entry(name,    gap)
{
	sub(/^ +/, "")
	gap = index($0 "  ", "  ")
	add(name, ".TP\n\\f[B]" with_placeholders(substr($0, 1, gap - 1)) "\\f[R]")
	add_text(name, substr($0, gap))
}

function add_text(name, text)
{
	sub(/^ +/, "", text)
	if (text != "")
		add(name, escaped(text))
}

sub(/^(Usage:|      ) pt-/, "pt-") {
	tool = $1
	add("SYNOPSIS", ".B " escaped(tool) "\n" with_placeholders(substr($0, length(tool) + 2)) "\n.br")
	next
}

/^Groups:/ { list = "GROUPS" }
/^(  -[^-]|      --)/ { list = "OPTIONS"; add_entry(list); next }
/^  [a-z]/ { add_entry(list); next }
/^   / { add_text(list, $0) }
