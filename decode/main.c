/* pt-report. */
#include <signal.h>

#include "decode/report.h"

int main(int argc, char **argv)
{
	struct report_options options;

	diag_program = "pt-report";
	/* A limit on file size is a full disk like any other. */
	signal(SIGXFSZ, SIG_IGN);

	int status = options_parse(&options, argc, argv);

	if (status == OPTIONS_OK)
		status = report_run(&options) ? EXIT_FAILURE : EXIT_SUCCESS;
	options_free(&options);
	return status;
}
