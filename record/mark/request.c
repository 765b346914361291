// SPDX-License-Identifier: MIT
/* Asks the recorder to pause, to resume or to finish. */
#pragma GCC visibility push(default)
#include "record/mark/ptmark.h"
#pragma GCC visibility pop

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "record/mark/chunks.h"

/* The recorder answers by closing the connection, so its death ends the wait too. */
static void ask(int folder, int fd, char request)
{
	struct sockaddr_un address = { AF_UNIX };
	int err;

	snprintf(address.sun_path, sizeof(address.sun_path), MARKS_SOCKET_PATH, folder);
	while ((err = connect(fd, (struct sockaddr *)&address, sizeof(address))) && errno == EINTR)
		continue;
	if (err || send(fd, &request, 1, MSG_NOSIGNAL) != 1)
		return;
	while (recv(fd, &request, 1, 0) < 0 && errno == EINTR)
		continue;
}

static void request(enum marks_request what)
{
	int saved_errno = errno, cancellable;

	if (!control || control->state == MARKS_CLOSED)
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);

	int folder = open(chunks_folder, O_PATH | O_CLOEXEC);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	ask(folder, fd, (char)what);
	close(fd);
	close(folder);
	pthread_setcancelstate(cancellable, NULL);
	errno = saved_errno;
}

void ptmark_pause(void)
{
	request(MARKS_PAUSE);
}

void ptmark_resume(void)
{
	request(MARKS_RESUME);
}

void ptmark_finish(void)
{
	request(MARKS_FINISH);
}
