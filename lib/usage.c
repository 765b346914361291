#include "lib/usage.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>

int usage_bad_option(int option, char **argv)
{
	const char letter[] = { '-', (char)optopt, '\0' };
	bool is_long = !optopt || optopt > CHAR_MAX || option == ':';

	return usage_error(option == ':' ? "option '%s' needs a value\n  See `%s --help`."
					 : "unknown option '%s'\n  See `%s --help`.",
			   is_long ? argv[optind - 1] : letter, diag_program);
}

int usage_flush(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return EXIT_SUCCESS;
	diag_error("cannot write to standard output: %s", strerror(errno));
	return EXIT_FAILURE;
}

int usage_print(const char *text)
{
	fputs(text, stdout);
	return usage_flush();
}

int usage_version(void)
{
	printf("%s (ptprv) " PTPRV_VERSION "\n", diag_program);
	return usage_flush();
}
