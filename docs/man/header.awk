# Reads ptmark.h into the parts NAMES and FUNCTIONS of page.awk: declarations, then their comment.

function end_paragraph()
{
	if (declarations != "")
		add("FUNCTIONS", ".PP\n.nf\n" declarations ".fi\n.RS\n" comment ".RE")
	declarations = comment = ""
}

/^$/ { end_paragraph() }

/^(\/| )\*/ {
	sub(/^(\/\*| \*\/?) */, "")
	sub(/ *\*\/$/, "")
	text = styled(escaped($0), "@[a-z]+", "I")
	gsub(/@/, "", text)
	if (text != "")
		comment = comment text "\n"
	next
}

/^[a-z].*ptmark_.*;$/ {
	declarations = declarations styled(escaped($0), "ptmark_[a-z_]+", "B") "\n"
	if (match($0, /ptmark_[a-z_]+\(/))
		add("NAMES", substr($0, RSTART, RLENGTH - 1) ",")
}
