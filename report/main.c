/* pt-report. */
#include "report/command.h"

int main(int argc, char **argv)
{
	return command_run(argc, argv, NULL);
}
