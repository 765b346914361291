// SPDX-License-Identifier: MIT
#pragma GCC visibility push(default)
#include "record/mark/ptmark.h"
#pragma GCC visibility pop

#include "record/mark/request.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "record/mark/recorder.h"

#define PAUSE_WAIT_NS 50000000

/* The folder's own path may be too long for a socket. The short one needs /proc. */
static int connect_to_recorder(int fd, int folder)
{
	struct sockaddr_un address = { AF_UNIX };
	int err;

	if (snprintf(address.sun_path, sizeof(address.sun_path), "%s/" MARKS_SOCKET,
		     recorder_folder) >= (int)sizeof(address.sun_path))
		snprintf(address.sun_path, sizeof(address.sun_path), MARKS_SOCKET_PATH, folder);
	while ((err = connect(fd, (struct sockaddr *)&address, sizeof(address))) && errno == EINTR)
		continue;
	return err;
}

/* The recorder answers by closing the connection, so its death ends the wait too. */
static void await_answer(int fd, enum marks_request what)
{
	uint64_t deadline = ptmark_now() + PAUSE_WAIT_NS;

	for (uint64_t now; (now = ptmark_now()) < deadline || what != MARKS_PAUSE;) {
		const struct timespec left = { .tv_nsec = (long)(deadline - now) };

		if (ppoll(&(struct pollfd){ fd, POLLIN }, 1, what == MARKS_PAUSE ? &left : NULL,
			  NULL) >= 0 ||
		    errno != EINTR)
			return;
	}
}

/*
 * The program may not wait for a pause, so it says when the pause begins, and stops its own marks.
 * A recorder that does not give its pid is too old to know of that.
 */
static bool send_request(int fd, enum marks_request what)
{
	char message[1 + sizeof(uint64_t)] = { (char)what };
	uint32_t recording = MARKS_RECORDING;
	struct timespec now;

	if (what != MARKS_PAUSE || !control->recorder)
		return send(fd, message, 1, MSG_NOSIGNAL) > 0;
	clock_gettime(CLOCK_MONOTONIC_RAW, &now);

	uint64_t time = now.tv_sec * 1000000000ULL + now.tv_nsec - clock_offset;

	memcpy(message + 1, &time, sizeof(time));
	__atomic_compare_exchange_n(&control->state, &recording, MARKS_PAUSED, false,
				    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	return send(fd, message, sizeof(message), MSG_NOSIGNAL) > 0;
}

void request(enum marks_request what)
{
	int saved_errno = errno, cancellable;

	if (!control || control->state == MARKS_CLOSED)
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);

	int folder = open(recorder_folder, O_PATH | O_CLOEXEC);
	int fd =
		socket(AF_UNIX,
		       SOCK_STREAM | SOCK_CLOEXEC | (what == MARKS_RECYCLE ? SOCK_NONBLOCK : 0), 0);

	if (connect_to_recorder(fd, folder) == 0 && send_request(fd, what) && what != MARKS_RECYCLE)
		await_answer(fd, what);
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
