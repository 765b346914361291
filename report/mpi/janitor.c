#include "report/mpi/janitor.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

/* Only this process has the pipe's other end, and keeps it open for life. */
void janitor_start(const char *stem)
{
	const char *argv[] = { "sh", "-c", "trap '' HUP INT TERM; read -r _; exec rm -f -- \"$0\"*",
			       stem, NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	posix_spawn(&pid, "/bin/sh", &files, &attributes, (char **)argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	close(ends[0]);
}
