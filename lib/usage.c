#include "lib/usage.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>

#define SEE_HELP "\n  See `%s --help`."

/*
 * optind stays on a group of letters until its last letter, so the word before it may not be the
 * one at fault.
 */
static bool is_given_a_value(const char *word, const char *next)
{
	bool in_group = optopt <= CHAR_MAX && next && next[0] == '-' && strchr(next, optopt);

	return optopt && !in_group && strncmp(word, "--", 2) == 0 && strchr(word, '=');
}

int usage_bad_option(int option, char **argv)
{
	const char letter[] = { '-', (char)optopt, '\0' }, *word = argv[optind - 1];

	if (option == ':')
		return usage_error("option '%s' needs a value" SEE_HELP, word, diag_program());
	if (is_given_a_value(word, argv[optind]))
		return usage_error("option '%.*s' takes no value" SEE_HELP, (int)strcspn(word, "="),
				   word, diag_program());
	return usage_error("unknown option '%s'" SEE_HELP,
			   optopt && optopt <= CHAR_MAX ? letter : word, diag_program());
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
	printf("%s (ptprv) " PTPRV_VERSION "\n", diag_program());
	return usage_flush();
}
