# Reads `readelf -W --dyn-syms` of libgomp and then of libomp, and lists the functions that they have
# under libgomp's versions. It prints lines for entries.S, or with -v map=1 a version script.
$4 == "FUNC" && $7 != "UND" && $8 ~ /@(G?OMP|G?OACC)_/ {
	count = split($8, part, "@")
	name = part[1]
	version = part[count]
	if (seen[name, version]++)
		next
	if (!map)
		printf "entry %s, %s, %s, %d\n", name, count == 3 && !named[name]++ ? "@@" : "@", version, n++
	else if (!declared[version]++)
		printf "%s { %s};\n", version, n++ ? "" : "local: entry_*; "
}
