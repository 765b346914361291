#include "record/marking/requests.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/base.h"

int requests_listen(const char *folder)
{
	struct sockaddr_un address = { AF_UNIX };
	int place = open(folder, O_PATH | O_CLOEXEC);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), MARKS_SOCKET_PATH, place);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, SOMAXCONN)) {
		close(fd);
		fd = -1;
	}
	close(place);
	return fd;
}

int requests_take(int socket, enum marks_request *request, u64 *time)
{
	const struct timeval timeout = { .tv_sec = 1 }; /* in case the sender is stopped */
	int fd = accept4(socket, NULL, NULL, SOCK_CLOEXEC);
	u8 message[1 + sizeof(*time)] = { 0 };

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	*request = read(fd, message, sizeof(message)) > 0 ? *message : 0;
	memcpy(time, message + 1, sizeof(*time));
	return fd;
}
